#include <optional>

#include "ATen/ops/batch_norm.h"
#include "ATen/ops/group_norm.h"
#include "ATen/ops/instance_norm.h"
#include "ATen/ops/layer_norm.h"
#include "ATen/ops/rms_norm.h"
#include "ATen/ops/zeros_like.h"
#include "absl/strings/str_cat.h"

#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"

namespace cleave {
namespace {

void AddAffine(const Shape& shape, Layer& layer) {
  layer.variables.push_back({"weight", shape, Filled(1)});
  layer.variables.push_back({"bias", shape, Filled(0)});
}

// The arguments that BatchNorm and InstanceNorm share.
struct ChannelNorm {
  ChannelNorm(Fields& args, const Site& site, bool fallback)
      : features(InferredSize(args, "num_features", site.input.shape[1])),
        eps(args.Number("eps", kAboveZero, 1e-5)),
        momentum(args.Number("momentum", {0, 1}, 0.1)),
        cumulative(args.IsNull("momentum")),
        affine(args.Bool("affine", fallback)),
        tracks(args.Bool("track_running_stats", fallback)),
        frozen(site.frozen) {}

  Layer Plan(const Site& site) const {
    constexpr auto kBuffer = VariableSpec::Role::kBuffer;
    Layer layer = {site.input};
    layer.output.shape[1] = features;
    if (affine) AddAffine({features}, layer);
    if (!tracks) return layer;
    layer.variables.push_back({"running_mean", {features}, Filled(0), kBuffer});
    layer.variables.push_back({"running_var", {features}, Filled(1), kBuffer});
    layer.variables.push_back({"num_batches_tracked", {}, Filled(0), kBuffer, true});
    return layer;
  }

  at::Tensor ByRunningStatistics(const at::Tensor& x, const LayerCall& call) const {
    // Copies, because the backward pass reads them after later batches have moved them.
    return at::batch_norm(x, call["weight"], call["bias"], call["running_mean"].clone(),
                          call["running_var"].clone(), /*training=*/false, 0, eps,
                          /*cudnn_enabled=*/false);
  }

  at::Tensor ByBatch(const at::Tensor& x, const LayerCall& call) const {
    // One value has no variance. PyTorch refuses it; here it takes the running statistics.
    if (!call.training() || frozen || x.numel() == x.size(1)) return ByRunningStatistics(x, call);
    const at::Tensor batches = call["num_batches_tracked"].add_(1);
    return at::batch_norm(
        x, call["weight"], call["bias"], call["running_mean"], call["running_var"],
        /*training=*/true, cumulative ? 1 / batches.item<double>() : momentum, eps,
        /*cudnn_enabled=*/false);
  }

  int64_t features;
  double eps;
  double momentum;
  bool cumulative;
  bool affine;
  bool tracks;
  bool frozen;
};

Layer MakeBatchNorm(Fields& args, const Site& site) {
  const ChannelNorm norm(args, site, true);
  if (!norm.tracks) {
    args.Fail("track_running_stats",
              "without running statistics, a row's score would depend on the rows scored beside "
              "it. Leave track_running_stats out.");
  }
  Layer layer = norm.Plan(site);
  layer.padding = Padding::kHandled;
  layer.forward = [norm](const Value& x, const LayerCall& call) {
    if (!x.lengths.defined()) return Value{norm.ByBatch(x.tensor, call)};
    // The statistics are those of the real steps, each taken as a row.
    const at::Tensor values = x.tensor.movedim(1, -1);
    const at::Tensor real = StepMask(x, call.layer.input.shape).movedim(1, -1).expand_as(values);
    const at::Tensor y = norm.ByBatch(values.masked_select(real).view({-1, norm.features}), call);
    return Value{at::zeros_like(values, y.options()).masked_scatter(real, y).movedim(-1, 1),
                 x.lengths};
  };
  return layer;
}

// `fallback` is the default of affine and track_running_stats.
LayerFactory InstanceNormWith(bool fallback) {
  return [fallback](Fields& args, const Site& site) {
    const ChannelNorm norm(args, site, fallback);
    Layer layer = norm.Plan(site);
    const at::IntArrayRef space = at::IntArrayRef(site.input.shape).slice(2);
    if (KnownElements(space) == 1 && !AxisOf(kUnknown, space)) {
      Resize(args, layer, AxisOf(kSteps, site.input.shape).value_or(2), 2, 1);
    }
    layer.forward = OnTensor([norm](const at::Tensor& x, const LayerCall& call) {
      if (norm.tracks && (!call.training() || norm.frozen))
        return norm.ByRunningStatistics(x, call);
      return at::instance_norm(x, call["weight"], call["bias"], call["running_mean"],
                               call["running_var"], /*use_input_stats=*/true,
                               norm.cumulative ? 0 : norm.momentum, norm.eps,
                               /*cudnn_enabled=*/false);
    });
    return layer;
  };
}

Layer MakeGroupNorm(Fields& args, const Site& site) {
  const int64_t groups = args.Int("num_groups", kAnySize);
  const int64_t channels = InferredSize(args, "num_channels", site.input.shape[1]);
  const double eps = args.Number("eps", kAboveZero, 1e-5);
  CheckDivides(args, "num_groups", groups, channels, "channels");
  Layer layer = {site.input, OnTensor([=](const at::Tensor& x, const LayerCall& call) {
                   return at::group_norm(x, groups, call["weight"], call["bias"], eps);
                 })};
  if (args.Bool("affine", true)) AddAffine({channels}, layer);
  return layer;
}

// The last axes of the input; by default, one.
Shape ReadNormalizedShape(Fields& args, const Shape& input) {
  constexpr std::string_view kKey = "normalized_shape";
  if (!args.Optional(kKey).is_array()) return {InferredSize(args, kKey, input.back())};
  const Shape shape = args.Ints(kKey, kAnySize);
  if (shape.empty() || shape.size() > input.size() ||
      !std::equal(shape.rbegin(), shape.rend(), input.rbegin(),
                  [](int64_t size, int64_t own) { return own == size || own == kUnknown; })) {
    args.Fail(kKey, absl::StrCat(ShapeText(shape), " is not how ", ShapeText(input),
                                 " ends. Leave it out to normalize the last axis."));
  }
  return shape;
}

Layer MakeLayerNorm(Fields& args, const Site& site) {
  const Shape shape = ReadNormalizedShape(args, site.input.shape);
  const double eps = args.Number("eps", kAboveZero, 1e-5);
  Layer layer = {site.input, OnTensor([=](const at::Tensor& x, const LayerCall& call) {
                   return at::layer_norm(x, shape, call["weight"], call["bias"], eps);
                 }),
                 Padding::kHandled};
  layer.passes_input = true;
  if (args.Bool("elementwise_affine", true)) AddAffine(shape, layer);
  if (!args.Bool("bias", true) && !layer.variables.empty()) layer.variables.pop_back();
  return layer;
}

Layer MakeRmsNorm(Fields& args, const Site& site) {
  const Shape shape = ReadNormalizedShape(args, site.input.shape);
  std::optional<double> eps;
  if (args.Has("eps")) eps = args.Number("eps", kAboveZero);
  Layer layer = {site.input,
                 OnTensor([=, dtype = site.dtype](const at::Tensor& x, const LayerCall& call) {
                   std::optional<at::Tensor> weight;
                   if (!call.variables.empty()) weight = call["weight"];
                   return at::rms_norm(x.to(dtype), shape, weight, eps);
                 }),
                 Padding::kHandled};
  layer.passes_input = true;
  if (args.Bool("elementwise_affine", true)) layer.variables = {{"weight", shape, Filled(1)}};
  return layer;
}

}  // namespace

std::vector<LayerKind> NormalizationKinds() {
  constexpr Takes kTakesBatches[] = {
      {}, {"[N, C] or [N, C, L]", 2, 3, true}, kTakesChannels[2], kTakesChannels[3]};
  std::vector<LayerKind> kinds = {
      {"LayerNorm", MakeLayerNorm, {"[N, ..., F]", 2}},
      {"RMSNorm", MakeRmsNorm, {"[N, ..., F]", 2}},
      {"GroupNorm", MakeGroupNorm, {"[N, C, ...]", 2, 16, true}},
  };
  AddForEachDims("BatchNorm", MakeBatchNorm, kTakesBatches, kinds);
  AddForEachDims("LazyBatchNorm", MakeBatchNorm, kTakesBatches, kinds);
  AddForEachDims("InstanceNorm", InstanceNormWith(false), kTakesChannels, kinds);
  AddForEachDims("LazyInstanceNorm", InstanceNormWith(true), kTakesChannels, kinds);
  return kinds;
}

}  // namespace cleave
