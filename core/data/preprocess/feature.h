// How one column, or one position in a column of lists, becomes inputs of a model.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/base/document.h"
#include "core/data/column_type.h"
#include "core/data/preprocess/scaling.h"

namespace cleave {

// Text with more categories than the first is embedded, and keeps at most the second.
inline constexpr size_t kMostOneHot = 32;
inline constexpr size_t kMostEmbedded = 50'000;

struct Feature {
  enum class Kind : uint8_t {
    // One scaled input. A gap gets the mean.
    kNumber,
    // That for the days, then the sine and cosine of the time of year and of week.
    kDate,
    // Those, and of the time of day.
    kTime,
    // An input for each category. A gap or a new category is all zeros.
    kOneHot,
    // One index: 0 for a gap or a rare or new category, and the others from 1.
    kIndex,
  };

  // Adds to `notes` what the owner should know. INVALID_ARGUMENT: as from NumberReader.
  static absl::StatusOr<Feature> Fit(const Column& column, int64_t element, ColumnType type,
                                     std::span<const PlacedRow> rows,
                                     std::vector<std::string>& notes);

  // Throws on JSON that ToJson did not write.
  static Feature FromJson(const Json& json);
  Json ToJson() const;

  // The values that it writes for a row.
  int64_t width() const;
  // For kIndex: the width of its embedding.
  int64_t embedded_width() const;

  bool categorical() const { return kind == Kind::kOneHot || kind == Kind::kIndex; }

  // Each writes at `out`, which holds zeros. `value` is finite.
  void WriteCategory(const Cell& cell, float* out) const;
  void WriteCycles(double days, float* out) const;

  std::string column;
  // Negative unless the column holds lists.
  int64_t element = -1;
  Kind kind = Kind::kNumber;
  Scaling scaling;
  // In ascending byte order.
  std::vector<std::string> categories;
};

}  // namespace cleave
