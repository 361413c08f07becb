#include "core/protocol/schedule.h"

#include <algorithm>
#include <cmath>

#include "ATen/ops/arange.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/random/key.h"

namespace cleave {

absl::StatusOr<std::vector<bool>> DrawValidationRows(int64_t seed, double share, int64_t rows) {
  const int64_t count =
      share == 0 ? 0 : std::max<int64_t>(1, std::llround(share * static_cast<double>(rows)));
  if (count >= rows) {
    return Invalid("train.validation: holding out ", share, " of ", Counted(rows, "shared row"),
                   " leaves none to train on. Lower it, or check the ids.");
  }
  const std::vector<int64_t> order = Permutation(Key(seed).Fold("validation"), rows);
  std::vector<bool> held_out(rows);
  for (int64_t i = 0; i < count; ++i) held_out[order[i]] = true;
  return held_out;
}

Split SplitRows(const Rows& rows, const std::vector<bool>& held_out) {
  Split split;
  for (size_t i = 0; i < rows.size(); ++i) {
    (held_out[i] ? split.validation : split.train).push_back(rows[i]);
  }
  return split;
}

Schedule::Schedule(int64_t seed, const TrainSettings& settings, int64_t rows)
    : seed_(seed),
      settings_(settings),
      rows_(rows),
      batch_rows_(settings.batch_size == TrainSettings::kAllRows
                      ? rows
                      : std::min(settings.batch_size, rows)) {}

std::vector<at::Tensor> Schedule::Batches(int64_t epoch) const {
  const at::Tensor order =
      settings_.shuffle ? IndexTensor(Permutation(Key(seed_).Fold("order").Fold(epoch), rows_))
                        : at::arange(rows_, at::kLong);
  return order.split(batch_rows_);
}

}  // namespace cleave
