#include "core/random/distributions.h"

#include <algorithm>
#include <vector>

#include "ATen/ops/empty.h"

namespace cleave {

at::Tensor Uniform(const Key& key, at::IntArrayRef shape, double low, double high) {
  at::Tensor values = at::empty(shape, at::kFloat);
  std::vector<uint32_t> words(values.numel());
  key.Fill(std::as_writable_bytes(std::span(words)));
  std::ranges::transform(words, values.data_ptr<float>(), [&](uint32_t word) {
    return static_cast<float>(low + (high - low) * (word >> 8) * 0x1p-24);
  });
  return values;
}

at::Tensor Dropout(const Key& key, const at::Tensor& x, double rate) {
  if (rate == 0) return x;
  const at::Tensor kept = Uniform(key, x.sizes(), 0, 1).ge(rate).to(x.options());
  return x.mul(rate == 1 ? kept : kept.div(1 - rate));
}

}  // namespace cleave
