// Encodes the rows of one table as model input, using fitted features. Used by one thread at a
// time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/data/preprocess/preprocessing.h"

namespace cleave {

// The features of a sequence of `steps` steps that is read from list columns. `step` has the
// features of the first step.
std::vector<Feature> ListSteps(std::span<const Feature> step, int64_t steps);

// The number of steps in the longest such sequence in `dataset`, and at least 1.
absl::StatusOr<int64_t> LongestSequence(std::span<const Feature> step, const Dataset& dataset);

// A BadRow for rows that have been checked already, or that are only a sample.
inline absl::Status IgnoreBadRow(int64_t /*position*/, const absl::Status& /*why*/) {
  return absl::OkStatus();
}

class Encoder {
 public:
  // `dataset` must outlive the result. INVALID_ARGUMENT: a column is missing, a cell does not suit
  // its feature, or a list has another length than was fitted.
  static absl::StatusOr<Encoder> Bind(const InputForm& form, std::vector<Feature> features,
                                      const Dataset& dataset);

  // See Preprocessing::Apply.
  absl::StatusOr<Value> Encode(const Rows& rows, const BadRow& bad);

 private:
  struct Bound {
    Feature feature;
    Column column;
    // Empty for categories, and for a feature that is always 0.
    std::optional<NumberReader> reader;
    // The index of the feature's first value in an encoded row.
    int64_t offset = 0;
  };

  Encoder(InputForm form, const Table& table) : form_(std::move(form)), budget_(table.budget()) {}

  absl::Status EncodeColumn(Bound& bound, std::span<const PlacedRow> rows, float* out,
                            const BadRow& bad);
  absl::StatusOr<int64_t> TrimSequence(int64_t row, std::span<float> values) const;

  InputForm form_;
  MemoryBudget budget_;
  std::vector<Bound> bound_;
  int64_t width_ = 0;
};

}  // namespace cleave
