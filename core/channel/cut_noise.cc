#include "core/channel/cut_noise.h"

#include <array>

#include "core/privacy/clipping.h"

namespace cleave {
namespace {

double DeviationOf(const Bottom& bottom) {
  return bottom.protection.cut_noise * bottom.protection.cut_clip.value_or(0);
}

}  // namespace

at::Tensor WithBatchNoise(const Bottom& bottom, const at::Tensor& cut, const Key& key) {
  const double deviation = DeviationOf(bottom);
  return deviation == 0 ? cut : AddNoise(cut, deviation, std::array{KeyedBy(key, cut)});
}

RowNoise::RowNoise(const Part& part, const Key& secret)
    : deviation_(DeviationOf(part.bottom.value())),
      key_(secret.Fold("row noise").Fold(part.job_id)) {}

at::Tensor RowNoise::Cover(const at::Tensor& cut, const Value& x, const Dataset& dataset,
                           std::span<const int64_t> rows) const {
  if (deviation_ == 0) return cut;
  std::vector<Key> keys;
  keys.reserve(rows.size());
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    at::Tensor values = x.tensor[i];
    // How far a sequence is padded depends on the other rows.
    if (x.lengths.defined()) values = values.slice(0, 0, x.lengths[i].item<int64_t>());
    keys.push_back(KeyedBy(key_.Fold(dataset.Key(rows[i])), values));
  }
  return AddNoise(cut, deviation_, keys);
}

}  // namespace cleave
