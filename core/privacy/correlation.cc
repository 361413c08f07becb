#include "core/privacy/correlation.h"

#include <cmath>

#include "ATen/ops/cat.h"
#include "ATen/ops/zeros_like.h"

namespace cleave {
namespace {

// Of a symmetric matrix.
at::Tensor DoublyCentred(const at::Tensor& matrix) {
  const at::Tensor means = matrix.mean(0, true);
  return matrix.sub(means).sub_(means.t()).add_(means.mean());
}

at::Tensor PieceGradient(Task task, const at::Tensor& cut, const at::Tensor& labels) {
  const at::Tensor x = cut.sub(cut.mean(0, true));
  const at::Tensor products = x.mm(x.t());
  const at::Tensor squares = products.diagonal().unsqueeze(0);
  const at::Tensor distances = squares.add(squares.t()).sub_(products, 2).clamp_min_(0).sqrt_();
  const at::Tensor label_distances = labels.unsqueeze(0).sub(labels.unsqueeze(1)).abs_();
  const at::Tensor a = DoublyCentred(distances);
  const at::Tensor b =
      DoublyCentred(task == Task::kRegression ? label_distances : label_distances.sign());
  const auto covariance = a.flatten().dot(b.flatten()).item<double>();
  const auto variance = a.flatten().dot(a.flatten()).item<double>();
  if (std::isnan(covariance) || covariance <= 0 || variance <= 0) return at::zeros_like(cut);
  const at::Tensor pull = b.div(covariance).sub_(a, 1 / variance).div_(distances);
  // Rows that are equal but for rounding have no direction between them.
  pull.masked_fill_(distances.le(distances.max().mul(1e-6)), 0);
  return x.mul(pull.sum(1, true)).sub_(pull.mm(x));
}

}  // namespace

at::Tensor CorrelationGradient(Task task, const at::Tensor& cut, const at::Tensor& labels) {
  constexpr int64_t kMostRows = 512;
  const int64_t count = (cut.size(0) + kMostRows - 1) / kMostRows;
  std::vector<at::Tensor> pieces = cut.to(at::kCPU, at::kDouble).tensor_split(count);
  const std::vector<at::Tensor> own = labels.to(at::kCPU, at::kDouble).tensor_split(count);
  for (int64_t i = 0; i < count; ++i) pieces[i] = PieceGradient(task, pieces[i], own[i]);
  return at::cat(pieces).div_(count).to(at::kFloat);
}

}  // namespace cleave
