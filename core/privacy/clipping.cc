#include "core/privacy/clipping.h"

#include "core/random/distributions.h"
#include "core/tensor/encoding.h"

namespace cleave {

at::Tensor ClipRows(const at::Tensor& rows, double clip) {
  const at::Tensor exact = rows.to(at::kDouble);
  return exact.mul(clip).div(exact.norm(2, 1, true).clamp_min(clip)).to(rows.scalar_type());
}

at::Tensor ClipRowsBackward(const at::Tensor& rows, double clip, const at::Tensor& gradient) {
  const at::Tensor exact = rows.to(gradient.device(), at::kDouble);
  const at::Tensor lengths = exact.norm(2, 1, true).clamp_min(clip);
  const at::Tensor along = exact.div(lengths).mul(lengths.gt(clip));
  const at::Tensor across = gradient.sub(along.mul(along.mul(gradient).sum(1, true)));
  return across.mul(clip).div(lengths).to(gradient.scalar_type());
}

Key KeyedBy(const Key& key, const at::Tensor& values) {
  std::string bytes;
  AppendBytes(values, bytes);
  return key.Fold(bytes);
}

at::Tensor AddNoise(const at::Tensor& rows, double deviation, std::span<const Key> keys) {
  const at::Tensor noise = NormalRows(keys, rows.numel() / std::ssize(keys)).view(rows.sizes());
  return noise.mul_(deviation).add_(rows.cpu()).to(at::kFloat);
}

}  // namespace cleave
