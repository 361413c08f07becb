#include "core/train/schedule.h"

#include <algorithm>

#include "ATen/ops/arange.h"

#include "core/base/key.h"
#include "core/job/automatic.h"

namespace cleave {
namespace {

int64_t BatchSize(const TrainSettings& settings, int64_t rows) {
  if (settings.batch_size == TrainSettings::kAutomaticBatch) return AutomaticBatchSize(rows);
  return settings.batch_size == TrainSettings::kAllRows ? rows : settings.batch_size;
}

}  // namespace

Schedule::Schedule(int64_t seed, const TrainSettings& settings, int64_t rows)
    : seed_(seed),
      settings_(settings),
      rows_(rows),
      batch_rows_(std::min(BatchSize(settings, rows), rows)) {}

at::Tensor Schedule::Order(int64_t epoch) const {
  return settings_.shuffle ? IndexTensor(Permutation(Key(seed_).Fold("order").Fold(epoch), rows_))
                           : at::arange(rows_, at::kLong);
}

}  // namespace cleave
