#include <limits>

#include "ATen/ops/batch_norm.h"

#include "core/nn/layers.h"

namespace cleave {

Layer MakeBatchNorm1d(Fields& args, const Shape& input) {
  const int64_t features = InferredSize(args, "num_features", input[1]);
  const double eps = args.Number("eps", {.min = std::numeric_limits<float>::min()}, 1e-5);
  const bool cumulative = args.IsNull("momentum");
  const double momentum = args.Number("momentum", {0, 1}, 0.1);
  const bool affine = args.Bool("affine", true);
  const bool tracks = args.Bool("track_running_stats", true);
  if (!tracks) {
    args.Fail("track_running_stats",
              "without running statistics, a row's score would depend on the rows scored beside "
              "it. Leave track_running_stats out.");
  }

  Layer layer = {.output = input,
                 .variables = {{"running_mean", {features}, Filled(0), false},
                               {"running_var", {features}, Filled(1), false},
                               {"num_batches_tracked", {}, Filled(0, at::kLong), false}}};
  layer.output[1] = features;
  if (affine) {
    layer.variables.push_back({"weight", {features}, Filled(1)});
    layer.variables.push_back({"bias", {features}, Filled(0)});
  }
  layer.forward = [=](const at::Tensor& x, const LayerCall& call) {
    const at::Tensor weight = affine ? call.variables[3] : at::Tensor();
    const at::Tensor bias = affine ? call.variables[4] : at::Tensor();
    // One row has no variance. PyTorch refuses it; here it takes the running statistics.
    if (!call.training() || x.numel() == x.size(1)) {
      // Copies, because the backward pass reads them after later batches have moved them.
      return at::batch_norm(x, weight, bias, call.variables[0].clone(), call.variables[1].clone(),
                            /*training=*/false, 0, eps, /*cudnn_enabled=*/false);
    }
    const at::Tensor& batches = call.variables[2].add_(1);
    return at::batch_norm(x, weight, bias, call.variables[0], call.variables[1], /*training=*/true,
                          cumulative ? 1 / batches.item<double>() : momentum, eps,
                          /*cudnn_enabled=*/false);
  };
  return layer;
}

}  // namespace cleave
