// Which rows are held out, and which go into each step. The batches follow from the job's public
// seed, so every party works them out for itself.
#pragma once

#include <cstdint>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/job/job.h"

namespace cleave {

struct Split {
  Rows train;
  Rows validation;
};

// Marks the rows to hold out, among the common `rows`: that share of them, at least one if it is
// above 0. A row whose id is in `earlier` stays on its side, and the share is of the others.
// INVALID_ARGUMENT: none would be left to train on.
absl::StatusOr<std::vector<bool>> DrawValidationRows(int64_t seed, double share,
                                                     const Dataset& dataset, const Rows& rows,
                                                     const v1::SplitIds& earlier);

// The ids on each side, with those of `earlier` that are on neither, for a later job's sake.
v1::SplitIds IdsOf(const Dataset& dataset, const Split& split, const v1::SplitIds& earlier);

Split SplitRows(const Rows& rows, const std::vector<bool>& held_out);

class Schedule {
 public:
  // `rows` counts the training rows, and is above 0.
  Schedule(int64_t seed, const TrainSettings& settings, int64_t rows);

  int64_t epochs() const { return settings_.epochs; }
  int64_t batch_rows() const { return batch_rows_; }
  int64_t steps_per_epoch() const { return (rows_ + batch_rows_ - 1) / batch_rows_; }
  int64_t steps() const { return epochs() * steps_per_epoch(); }

  // For each step of `epoch`, the positions of its rows among the training rows. The last batch
  // may be smaller.
  std::vector<at::Tensor> Batches(int64_t epoch) const;

 private:
  int64_t seed_;
  TrainSettings settings_;
  int64_t rows_;
  int64_t batch_rows_;
};

}  // namespace cleave
