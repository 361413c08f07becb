#include <algorithm>
#include <cmath>

#include "core/nn/batch_share.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

// Keeps the mean and the variance of SELU's outputs: what is dropped becomes SELU's lower limit.
at::Tensor AlphaDropout(const Key& key, const at::Tensor& x, std::optional<int64_t> batch_axis,
                        double rate, const Shape& noise_shape) {
  constexpr double kLimit = -1.7580993408473766;
  if (rate == 1) return x.mul(0);
  const double scale = 1 / std::sqrt((kLimit * kLimit * rate + 1) * (1 - rate));
  return x.where(BatchKeepMask(key, noise_shape, batch_axis, rate, x.device()), kLimit)
      .sub(kLimit * rate)
      .mul(scale);
}

enum class Drops : uint8_t { kElements, kChannels };

LayerFactory DropoutOf(Drops drops, decltype(&BatchDropout) function) {
  return [=](Fields& args, const Site& site) {
    const double rate = args.Number("p", {0, 1}, 0.5);
    const int64_t rank = site.input.rank();
    // If Dropout1d or Dropout3d gets no channel axis, PyTorch treats the rows as channels.
    const int64_t channel_axes = site.dims % 2 == 1 && rank == site.dims + 1 ? 1 : 2;
    const int64_t drawn_axes = drops == Drops::kElements ? rank : std::min(rank, channel_axes);
    const std::optional<int64_t> batch_axis =
        AxisOf(kBatch, at::IntArrayRef(site.input.shape).slice(0, drawn_axes));
    const auto drop = [=](const at::Tensor& x,
                          const LayerCall& call) -> absl::StatusOr<at::Tensor> {
      if (!call.training()) return x;
      Shape noise_shape = x.sizes().slice(0, drawn_axes).vec();
      noise_shape.resize(rank, 1);
      return function(*call.key, x, batch_axis, rate, noise_shape);
    };
    Layer layer = {.output = site.input,
                   .forward = OnTensor(drop),
                   .padding = Padding::kHandled,
                   .training_only = true};
    if (function == &AlphaDropout) return layer;
    layer.derivative = [=](const at::Tensor& gradient, const at::Tensor&, const at::Tensor&,
                           const LayerCall& call) { return drop(gradient, call); };
    return layer;
  };
}

}  // namespace

std::vector<LayerKind> DropoutKinds() {
  std::vector<LayerKind> kinds = {
      {"Dropout", DropoutOf(Drops::kElements, BatchDropout)},
      {"AlphaDropout", DropoutOf(Drops::kElements, AlphaDropout)},
      {"FeatureAlphaDropout",
       DropoutOf(Drops::kChannels, AlphaDropout),
       {"[N, C, ...]", 2, 16, true}},
  };
  AddForEachDims("Dropout", DropoutOf(Drops::kChannels, BatchDropout), kTakesPlanes, kinds);
  return kinds;
}

}  // namespace cleave
