#include <algorithm>
#include <array>
#include <string>

#include "ATen/ops/conv1d.h"
#include "ATen/ops/conv2d.h"
#include "ATen/ops/conv3d.h"
#include "ATen/ops/conv_transpose1d.h"
#include "ATen/ops/conv_transpose2d.h"
#include "ATen/ops/conv_transpose3d.h"
#include "ATen/ops/pad.h"

#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/nn/layers/pad.h"

namespace cleave {
namespace {

// The arguments that both directions share.
struct Filter {
  Filter(Fields& args, const Site& site)
      : in(InferredSize(args, "in_channels", site.input.shape[1])),
        out(args.Int("out_channels", kAnySize)),
        kernel(ReadSizes(args, "kernel_size", site.dims, kAnySize)),
        stride(ReadSizes(args, "stride", site.dims, kAnySize, 1)),
        dilation(ReadSizes(args, "dilation", site.dims, kAnySize, 1)),
        groups(args.Int("groups", kAnySize, 1)),
        bias(args.Bool("bias", true)) {
    CheckDivides(args, "groups", groups, in, "input channels");
    CheckDivides(args, "groups", groups, out, "output channels");
  }

  // The input that one position of the kernel spans along an axis.
  int64_t Span(int64_t axis) const { return dilation[axis] * (kernel[axis] - 1) + 1; }

  // The weight is [`first`, `second` / groups, kernel...].
  Layer Plan(const Site& site, int64_t first, int64_t second) const {
    Layer layer = {site.input};
    layer.output.shape[1] = out;
    Shape shape = {first, IsKnown(second) ? second / groups : kUnknown};
    shape.insert(shape.end(), kernel.begin(), kernel.end());
    const Initializer initialize = WithinFan(KnownElements(at::IntArrayRef(shape).slice(1)));
    layer.variables.push_back({"weight", shape, initialize});
    if (bias) layer.variables.push_back({"bias", {out}, initialize});
    return layer;
  }

  int64_t in;
  int64_t out;
  Shape kernel;
  Shape stride;
  Shape dilation;
  int64_t groups;
  bool bias;
};

// As at::pad takes them.
Shape ReadConvolutionPadding(Fields& args, const Filter& filter) {
  const int64_t dims = std::ssize(filter.kernel);
  const Json& given = args.Optional("padding");
  const bool same = given == "same";
  const Shape sizes =
      same || given == "valid" ? Shape(dims, 0) : ReadSizes(args, "padding", dims, kSizeOrZero, 0);
  if (same && std::ranges::max(filter.stride) > 1) {
    args.Fail("padding", "\"same\" needs a stride of 1. Give the padding as a number.");
  }
  Shape amounts;
  for (int64_t axis = dims - 1; axis >= 0; --axis) {
    const int64_t total = same ? filter.Span(axis) - 1 : 2 * sizes[axis];
    amounts.insert(amounts.end(), {total / 2, total - total / 2});
  }
  return amounts;
}

Layer MakeConvolution(Fields& args, const Site& site) {
  const Filter filter(args, site);
  const Shape amounts = ReadConvolutionPadding(args, filter);
  std::string mode = args.Word("padding_mode", {"zeros", "reflect", "replicate", "circular"});
  if (mode == "zeros") mode = "constant";

  Layer layer = filter.Plan(site, filter.out, filter.in);
  PlanPad(args, layer, amounts, mode);
  // The padded input.
  layer.scratch =
      KnownElements(at::IntArrayRef(layer.output.shape).slice(2)) * KnownElements(filter.in);
  for (int64_t axis = 0; axis < site.dims; ++axis) {
    const int64_t size = layer.output.shape[axis + 2];
    const int64_t padded = amounts.end()[-2 * axis - 1] + amounts.end()[-2 * axis - 2];
    Resize(args, layer, axis + 2, filter.Span(axis) - (size == kSteps ? padded : 0),
           (size - filter.Span(axis)) / filter.stride[axis] + 1);
  }
  const bool pads = std::ranges::max(amounts) > 0;
  layer.forward = OnTensor([=, dims = site.dims](const at::Tensor& x, const LayerCall& call) {
    using Function =
        at::Tensor(const at::Tensor&, const at::Tensor&, const std::optional<at::Tensor>&,
                   at::IntArrayRef, at::IntArrayRef, at::IntArrayRef, int64_t);
    constexpr Function* kFunctions[] = {at::conv1d, at::conv2d, at::conv3d};
    return kFunctions[dims - 1](pads ? at::pad(x, amounts, mode) : x, call["weight"], call["bias"],
                                filter.stride, 0, filter.dilation, filter.groups);
  });
  return layer;
}

Layer MakeTransposed(Fields& args, const Site& site) {
  const Filter filter(args, site);
  const Shape padding = ReadSizes(args, "padding", site.dims, kSizeOrZero, 0);
  const Shape extra = ReadSizes(args, "output_padding", site.dims, kSizeOrZero, 0);
  args.Word("padding_mode", {"zeros"});

  Layer layer = filter.Plan(site, filter.in, filter.out);
  for (int64_t axis = 0; axis < site.dims; ++axis) {
    const int64_t stride = filter.stride[axis];
    if (extra[axis] >= std::max(stride, filter.dilation[axis])) {
      args.Fail("output_padding", "it must be below the stride or the dilation.");
    }
    const int64_t first = filter.Span(axis) + extra[axis] - 2 * padding[axis];
    Resize(args, layer, axis + 2, first > 0 ? 1 : -first / stride + 2,
           (layer.output.shape[axis + 2] - 1) * stride + first);
  }
  layer.forward = OnTensor([=, dims = site.dims](const at::Tensor& x, const LayerCall& call) {
    constexpr std::array kFunctions = {at::conv_transpose1d, at::conv_transpose2d,
                                       at::conv_transpose3d};
    return kFunctions[dims - 1](x, call["weight"], call["bias"], filter.stride, padding, extra,
                                filter.groups, filter.dilation);
  });
  return layer;
}

}  // namespace

std::vector<LayerKind> ConvolutionKinds() {
  std::vector<LayerKind> kinds;
  AddForEachDims("Conv", MakeConvolution, kTakesChannels, kinds);
  AddForEachDims("LazyConv", MakeConvolution, kTakesChannels, kinds);
  AddForEachDims("ConvTranspose", MakeTransposed, kTakesChannels, kinds);
  AddForEachDims("LazyConvTranspose", MakeTransposed, kTakesChannels, kinds);
  return kinds;
}

}  // namespace cleave
