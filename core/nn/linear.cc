#include "ATen/ops/linear.h"

#include <cmath>

#include "core/base/limits.h"
#include "core/nn/layers.h"
#include "core/random/distributions.h"

namespace cleave {

Layer MakeLinear(Fields& args, const Shape& input) {
  const int64_t in = InferredSize(args, "in_features", input.back());
  const int64_t out = args.Int("out_features", {1, kMaxElements});
  const bool bias = args.Bool("bias", true);

  // PyTorch's default, kaiming_uniform with a = sqrt(5), comes to this bound.
  const auto initialize = [in](const Key& key, const Shape& shape) {
    const double bound = 1 / std::sqrt(static_cast<double>(in));
    return Uniform(key, shape, -bound, bound);
  };
  Layer layer = {.output = input, .variables = {{"weight", {out, in}, initialize}}};
  layer.output.back() = out;
  if (bias) layer.variables.push_back({"bias", {out}, initialize});
  layer.forward = [bias](const at::Tensor& x, const LayerCall& call) {
    return at::linear(x, call.variables[0], bias ? call.variables[1] : at::Tensor());
  };
  return layer;
}

}  // namespace cleave
