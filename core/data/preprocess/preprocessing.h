// How a party's columns become a model's input. It is fitted on the training rows alone, and saved
// with the part, so that scoring treats a row as training would have.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/data/dataset.h"
#include "core/data/preprocess/feature.h"
#include "core/tensor/value.h"

namespace cleave {

enum class Preprocess : uint8_t {
  // As Feature says.
  kAuto,
  // Finite numbers as they are. Anything else is an error.
  kNone,
};

// How a party's columns are to be read.
struct InputForm {
  Preprocess mode = Preprocess::kAuto;
  // Of one row, which the columns fill in their order; empty for a flat one. A first size of kSteps
  // makes it a sequence, without the steps at either end whose cells are all gaps.
  Shape shape;

  bool sequence() const { return !shape.empty() && shape[0] == kSteps; }

  // What a bottom model gets from `width` inputs, which may be kUnknown.
  Spec SpecFor(int64_t width) const;

  bool operator==(const InputForm&) const = default;
};

struct FeatureColumn {
  // In dataset.table().
  size_t position;
  // Left out, it is inferred.
  std::optional<ColumnType> type;
};

// Hears why the row at `position` does not suit the model. OK goes on, with that row's input
// undefined.
using BadRow = std::function<absl::Status(int64_t position, const absl::Status& why)>;

class Preprocessing {
 public:
  // Adds to `notes` what the owner should know about the columns. A shape, which they must fill,
  // takes only numbers. A sequence's steps share their scaling. `place` is the job's block.
  // INVALID_ARGUMENT: a cell does not suit its column's type, or the columns do not fill the shape.
  static absl::StatusOr<Preprocessing> Fit(const InputForm& form, const Dataset& dataset,
                                           std::span<const FeatureColumn> columns, const Rows& rows,
                                           std::string_view place, std::vector<std::string>& notes);

  // Throws on JSON that ToJson did not write.
  static Preprocessing FromJson(const Json& json);
  Json ToJson() const;

  // The float32 input, within the table's memory budget. A flat row has direct_width() values and
  // then an index for each of Embedded(). Columns are found by name, so any table that has them
  // will do.
  absl::StatusOr<Value> Apply(
      const Dataset& dataset, const Rows& rows,
      const BadRow& bad = [](int64_t, const absl::Status& why) { return why; }) const;

  // Those of Apply's checks that are not about its rows alone.
  absl::Status CheckColumns(const Dataset& dataset) const;

  // What the owner should know about those columns of a table: their infinite values.
  std::vector<std::string> NotesOn(const Dataset& dataset) const;

  const InputForm& form() const { return form_; }
  std::vector<const Feature*> Embedded() const;
  // The values of a row that need no embedding; for a sequence, of the longest that was fitted.
  int64_t direct_width() const;
  // Those and the embeddings' values: what the bottom model gets.
  int64_t width() const;
  std::vector<std::string> columns() const;

  // Where a column is in a row of what Apply gives, once that is flat.
  struct Place {
    std::string column;
    int64_t start;
    int64_t width;
    // It is one index of a category.
    bool indexed;
  };
  // For an input that is no sequence. A date's place is that of its days.
  std::vector<Place> Places() const;

 private:
  InputForm form_;
  std::vector<Feature> features_;
};

}  // namespace cleave
