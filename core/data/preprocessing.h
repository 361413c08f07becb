// How a party's columns become a model's input. It is fitted on the training rows alone, and saved
// with the part, so that scoring treats a row as training would have.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/data/dataset.h"
#include "core/tensor/value.h"

namespace cleave {

enum class Preprocess : uint8_t {
  // Numbers get mean 0 and deviation 1, and a gap gets the mean. Text is one-hot, in ascending
  // byte order; a gap or a category that was not fitted is all zeros.
  kAuto,
  // Numbers as they are. Anything else is an error.
  kNone,
};

// How a party's columns are to be read.
struct InputForm {
  Preprocess mode = Preprocess::kAuto;
  // Of one row, which the columns fill in their order; empty for a flat one. A first size of kSteps
  // makes it a sequence, without the steps at either end whose cells are all gaps.
  Shape shape;

  bool sequence() const { return !shape.empty() && shape[0] == kSteps; }

  // What a model gets from `width` inputs, which may be kUnknown.
  Spec SpecFor(int64_t width) const;

  bool operator==(const InputForm&) const = default;
};

class Preprocessing {
 public:
  // Text with more categories than this keeps the most frequent.
  static constexpr size_t kMaxCategories = 100;

  // `columns` index dataset.table(). Adds to `notes` what the owner should know about them.
  // A shape, which they must fill, takes only numbers. A sequence's steps share their scaling.
  // INVALID_ARGUMENT: a column of numbers holds something else.
  static absl::StatusOr<Preprocessing> Fit(const InputForm& form, const Dataset& dataset,
                                           std::span<const size_t> columns, const Rows& rows,
                                           std::vector<std::string>& notes);

  // Whether `preprocess: auto` takes this column of dataset.table() for text.
  static bool IsText(const Dataset& dataset, size_t column);

  // Throws on JSON that ToJson did not write.
  static Preprocessing FromJson(const Json& json);
  Json ToJson() const;

  // The float32 input. Columns are found by name, so any table that has them will do.
  absl::StatusOr<Value> Apply(const Dataset& dataset, const Rows& rows) const;

  // The part of Apply's checks that needs no rows.
  absl::Status CheckColumns(const Dataset& dataset) const;

  const InputForm& form() const { return form_; }
  // The values of a row; for a sequence, of the longest possible.
  int64_t width() const;
  std::vector<std::string> columns() const;

 private:
  struct Feature {
    std::string column;
    // Empty for numbers, which become (x - mean) / scale. A scale of 0 makes them all 0.
    std::vector<std::string> categories;
    double mean = 0;
    double scale = 1;

    int64_t width() const { return std::max<int64_t>(1, std::ssize(categories)); }
  };

  static absl::StatusOr<Feature> FitFeature(const Table& table, size_t column, const Rows& rows,
                                            std::vector<std::string>& notes);
  absl::Status FitShaped(const Table& table, std::span<const size_t> columns, const Rows& rows);
  absl::Status EncodeCell(const Feature& feature, const Table& table, size_t column, int64_t row,
                          float* out) const;
  absl::StatusOr<float> EncodeNumber(const Feature& feature, const Table& table, size_t column,
                                     int64_t row) const;

  InputForm form_;
  std::vector<Feature> features_;
};

}  // namespace cleave
