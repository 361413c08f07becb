#include <string>
#include <utility>

#include "ATen/ops/elu.h"
#include "ATen/ops/gelu.h"
#include "ATen/ops/leaky_relu.h"
#include "ATen/ops/selu.h"
#include "ATen/ops/silu.h"
#include "ATen/ops/softplus.h"

#include "core/nn/layers.h"

namespace cleave {
namespace {

template <typename Function>
Layer Activation(const Shape& input, Function function) {
  return {input, [function](const at::Tensor& x, const LayerCall&) { return function(x); }};
}

// For the layers whose PyTorch class takes `inplace`, which changes no result.
template <typename Function>
Layer InplaceActivation(Fields& args, const Shape& input, Function function) {
  args.Ignore({"inplace"});
  return Activation(input, std::move(function));
}

int64_t SoftmaxDim(Fields& args, const Shape& input) {
  const int64_t rank = std::ssize(input);
  const int64_t dim = args.Int("dim", {-rank, rank - 1}, 1);
  if (dim % rank == 0) {
    args.Fail("dim", "this is the batch axis, so rows would depend on each other. Use dim: 1.");
  }
  return dim;
}

}  // namespace

Layer MakeElu(Fields& args, const Shape& input) {
  const double alpha = args.Number("alpha", {}, 1);
  return InplaceActivation(args, input, [=](const at::Tensor& x) { return at::elu(x, alpha); });
}

Layer MakeGelu(Fields& args, const Shape& input) {
  static constexpr struct {
    std::string_view name;
  } kApproximations[] = {{"none"}, {"tanh"}};
  const std::string_view how = args.Choice("approximate", kApproximations, "none").name;
  return Activation(input, [=](const at::Tensor& x) { return at::gelu(x, how); });
}

Layer MakeIdentity(Fields&, const Shape& input) {
  return Activation(input, [](const at::Tensor& x) { return x; });
}

Layer MakeLeakyRelu(Fields& args, const Shape& input) {
  const double slope = args.Number("negative_slope", {}, 0.01);
  return InplaceActivation(args, input,
                           [=](const at::Tensor& x) { return at::leaky_relu(x, slope); });
}

Layer MakeLogSoftmax(Fields& args, const Shape& input) {
  const int64_t dim = SoftmaxDim(args, input);
  return Activation(input, [=](const at::Tensor& x) { return x.log_softmax(dim); });
}

Layer MakeRelu(Fields& args, const Shape& input) {
  return InplaceActivation(args, input, [](const at::Tensor& x) { return x.relu(); });
}

Layer MakeSelu(Fields& args, const Shape& input) {
  return InplaceActivation(args, input, [](const at::Tensor& x) { return at::selu(x); });
}

Layer MakeSigmoid(Fields&, const Shape& input) {
  return Activation(input, [](const at::Tensor& x) { return x.sigmoid(); });
}

Layer MakeSilu(Fields& args, const Shape& input) {
  return InplaceActivation(args, input, [](const at::Tensor& x) { return at::silu(x); });
}

Layer MakeSoftmax(Fields& args, const Shape& input) {
  const int64_t dim = SoftmaxDim(args, input);
  return Activation(input, [=](const at::Tensor& x) { return x.softmax(dim); });
}

Layer MakeSoftplus(Fields& args, const Shape& input) {
  const double beta = args.Number("beta", {}, 1);
  const double threshold = args.Number("threshold", {}, 20);
  return Activation(input, [=](const at::Tensor& x) { return at::softplus(x, beta, threshold); });
}

Layer MakeTanh(Fields&, const Shape& input) {
  return Activation(input, [](const at::Tensor& x) { return x.tanh(); });
}

}  // namespace cleave
