#include <optional>

#include "ATen/ops/batch_norm.h"
#include "ATen/ops/group_norm.h"
#include "ATen/ops/instance_norm.h"
#include "ATen/ops/layer_norm.h"
#include "ATen/ops/rms_norm.h"
#include "ATen/ops/stack.h"
#include "ATen/ops/zeros_like.h"
#include "absl/strings/str_cat.h"

#include "core/base/status.h"
#include "core/nn/batch_share.h"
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

  // Counts a batch, and returns its weight in the running statistics.
  double CountBatch(const LayerCall& call) const {
    const at::Tensor batches = call["num_batches_tracked"].add_(1);
    return cumulative ? 1 / batches.item<double>() : momentum;
  }

  // `lengths` is defined if each real step of those sequences is a row of `x`.
  absl::StatusOr<at::Tensor> ByBatch(const at::Tensor& x, const at::Tensor& lengths,
                                     const LayerCall& call) const {
    if (!call.training() || frozen) return ByRunningStatistics(x, call);
    if (const BatchShare* const share = CurrentShare())
      return ByAllShares(x, lengths, *share, call);
    // One value has no variance. PyTorch refuses it; here it takes the running statistics.
    if (x.numel() == x.size(1)) return ByRunningStatistics(x, call);
    return at::batch_norm(x, call["weight"], call["bias"], call["running_mean"],
                          call["running_var"], /*training=*/true, CountBatch(call), eps,
                          /*cudnn_enabled=*/false);
  }

  absl::StatusOr<at::Tensor> ByAllShares(const at::Tensor& x, const at::Tensor& lengths,
                                         const BatchShare& share, const LayerCall& call) const {
    int64_t rows = share.rows;
    if (lengths.defined()) {
      rows = x.size(0) / lengths.sum().item<int64_t>() *
             lengths.narrow(0, 0, share.rows).sum().item<int64_t>();
    }
    const at::Tensor own = x.narrow(0, 0, rows).movedim(1, 0).flatten(1).to(at::kDouble);
    ABSL_ASSIGN_OR_RETURN(const at::Tensor sums,
                          SumOverShares(share, at::stack({own.new_full({features}, own.size(1)),
                                                          own.sum(1), own.square().sum(1)})));
    const auto count = sums[0][0].item<double>();
    if (count == 1) return ByRunningStatistics(x, call);
    const at::Tensor mean = sums[1].div(count);
    const at::Tensor variance = sums[2].div(count).sub(mean.square()).clamp_min(0);
    const double weight = CountBatch(call);
    for (const auto& [name, value] :
         {std::pair("running_mean", mean), {"running_var", variance.mul(count / (count - 1))}}) {
      call[name].lerp_(value.detach().to(call[name].scalar_type()), weight);
    }
    const c10::ScalarType dtype = c10::promoteTypes(x.scalar_type(), at::kFloat);
    at::Tensor y = x.movedim(1, -1).sub(mean.to(dtype)).mul(variance.add(eps).rsqrt().to(dtype));
    if (affine) y = y.mul(call["weight"]).add(call["bias"]);
    return y.movedim(-1, 1).to(x.scalar_type());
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
  layer.forward = [norm](const Value& x, const LayerCall& call) -> absl::StatusOr<Value> {
    if (!x.lengths.defined()) {
      ABSL_ASSIGN_OR_RETURN(const at::Tensor y, norm.ByBatch(x.tensor, {}, call));
      return Value{y};
    }
    // The statistics are those of the real steps, each taken as a row.
    const at::Tensor values = x.tensor.movedim(1, -1);
    const at::Tensor real = StepMask(x, call.layer.input.shape).movedim(1, -1).expand_as(values);
    ABSL_ASSIGN_OR_RETURN(
        const at::Tensor y,
        norm.ByBatch(values.masked_select(real).view({-1, norm.features}), x.lengths, call));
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
