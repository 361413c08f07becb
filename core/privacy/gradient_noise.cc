#include "core/privacy/gradient_noise.h"

#include <cmath>

#include "ATen/ops/linalg_qr.h"

#include "core/privacy/clipping.h"
#include "core/random/distributions.h"

namespace cleave {

at::Tensor WithGradientNoise(const at::Tensor& gradients, double scale, const Key& key) {
  const at::Tensor exact = gradients.to(at::kCPU, at::kDouble);
  const int64_t rows = exact.size(0);
  // `root` has the same second moments as the gradients, and no more rows than columns.
  const at::Tensor root = std::get<1>(at::linalg_qr(exact, "r"));
  const at::Tensor draws = NormalRows(std::array{KeyedBy(key, gradients)}, rows * root.size(0));
  return exact.addmm(draws.view({rows, -1}), root, 1, scale / std::sqrt(rows)).to(at::kFloat);
}

}  // namespace cleave
