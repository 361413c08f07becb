#include "core/protocol/schedule.h"

#include <algorithm>
#include <cmath>

#include "ATen/ops/arange.h"
#include "absl/container/flat_hash_map.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/random/key.h"

namespace cleave {
namespace {

// Whether each id is held out.
absl::flat_hash_map<std::string_view, bool> SidesOf(const v1::SplitIds& ids) {
  absl::flat_hash_map<std::string_view, bool> sides;
  for (const std::string& id : ids.train()) sides[id] = false;
  for (const std::string& id : ids.validation()) sides[id] = true;
  return sides;
}

}  // namespace

absl::StatusOr<std::vector<bool>> DrawValidationRows(int64_t seed, double share,
                                                     const Dataset& dataset, const Rows& rows,
                                                     const v1::SplitIds& earlier) {
  const auto sides = SidesOf(earlier);
  std::vector<bool> held_out(rows.size());
  std::vector<size_t> fresh;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto side = sides.find(dataset.Id(rows[i]));
    if (side == sides.end()) fresh.push_back(i);
    held_out[i] = side != sides.end() && side->second;
  }
  const int64_t least = share > 0 && fresh.size() == rows.size() ? 1 : 0;
  const int64_t count =
      std::max<int64_t>(least, std::llround(share * static_cast<double>(fresh.size())));
  const std::vector<int64_t> order = Permutation(Key(seed).Fold("validation"), std::ssize(fresh));
  for (int64_t i = 0; i < count; ++i) held_out[fresh[order[i]]] = true;
  if (std::ranges::find(held_out, false) != held_out.end()) return held_out;
  return Invalid("train.validation: holding out ", share, " of ",
                 Counted(std::ssize(rows), "shared row"),
                 " leaves none to train on. Lower it, or check the ids.");
}

v1::SplitIds IdsOf(const Dataset& dataset, const Split& split, const v1::SplitIds& earlier) {
  const auto sides = SidesOf(earlier);
  v1::SplitIds ids = earlier;
  for (const int64_t row : split.train) {
    if (!sides.contains(dataset.Id(row))) ids.add_train(dataset.Id(row));
  }
  for (const int64_t row : split.validation) {
    if (!sides.contains(dataset.Id(row))) ids.add_validation(dataset.Id(row));
  }
  return ids;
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
