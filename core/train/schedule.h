// Which rows go into each step. The batches follow from the job's public seed, so every party works
// them out for itself.
#pragma once

#include <cstdint>

#include "core/job/job.h"

namespace cleave {

class Schedule {
 public:
  // `rows` counts the training rows, and is above 0.
  Schedule(int64_t seed, const TrainSettings& settings, int64_t rows);

  int64_t epochs() const { return settings_.epochs; }
  bool averages() const { return settings_.average; }
  int64_t batch_rows() const { return batch_rows_; }
  int64_t steps_per_epoch() const { return (rows_ + batch_rows_ - 1) / batch_rows_; }
  int64_t steps() const { return epochs() * steps_per_epoch(); }

  // The positions of all training rows, in the order that `epoch` takes them. Each step takes
  // batch_rows(), and the last may take fewer.
  at::Tensor Order(int64_t epoch) const;

 private:
  int64_t seed_;
  TrainSettings settings_;
  int64_t rows_;
  int64_t batch_rows_;
};

}  // namespace cleave
