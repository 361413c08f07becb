#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "ATen/ops/adaptive_avg_pool1d.h"
#include "ATen/ops/adaptive_avg_pool2d.h"
#include "ATen/ops/adaptive_avg_pool3d.h"
#include "ATen/ops/adaptive_max_pool1d.h"
#include "ATen/ops/adaptive_max_pool2d.h"
#include "ATen/ops/adaptive_max_pool3d.h"
#include "ATen/ops/avg_pool1d.h"
#include "ATen/ops/avg_pool2d.h"
#include "ATen/ops/avg_pool3d.h"
#include "ATen/ops/fractional_max_pool2d.h"
#include "ATen/ops/fractional_max_pool3d.h"
#include "ATen/ops/full.h"
#include "ATen/ops/max_pool1d.h"
#include "ATen/ops/max_pool2d.h"
#include "ATen/ops/max_pool3d.h"

#include "core/base/status.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/random/distributions.h"

namespace cleave {
namespace {

struct Window {
  Window(Fields& args, int64_t dims)
      : kernel(ReadSizes(args, "kernel_size", dims, kAnySize)),
        stride(args.Has("stride") ? ReadSizes(args, "stride", dims, kAnySize) : kernel),
        padding(dims, 0),
        dilation(dims, 1),
        ceil_mode(args.Bool("ceil_mode", false)) {}

  void ReadPadding(Fields& args) {
    padding = ReadSizes(args, "padding", std::ssize(kernel), kSizeOrZero, 0);
    if (!std::ranges::equal(padding, kernel, [](int64_t p, int64_t k) { return p <= k / 2; })) {
      args.Fail("padding", "it can be at most half of kernel_size.");
    }
  }

  Layer Plan(Fields& args, const Site& site, TensorFunction function) const {
    Layer layer = {site.input, OnTensor(std::move(function))};
    for (int64_t i = 0; i < site.dims; ++i) {
      const int64_t axis = site.input.rank() - site.dims + i;
      const int64_t size = site.input.shape[axis];
      const int64_t fitted = dilation[i] * (kernel[i] - 1) + 1 - 2 * padding[i];
      const int64_t least = fitted - (ceil_mode ? stride[i] - 1 : 0);
      int64_t positions = (size - least) / stride[i] + 1;
      // A window may hang over the end, but not start there.
      if (ceil_mode && (positions - 1) * stride[i] >= size + padding[i]) --positions;
      // Below its dilation, a window could step from padding to padding, and LibTorch's backward
      // pass would then write out of bounds.
      const int64_t reached = std::max(least, padding[i] > 0 ? dilation[i] : 1);
      Resize(args, layer, axis, whole_kernel ? kernel[i] : reached, positions);
    }
    return layer;
  }

  at::Tensor Average(const at::Tensor& x, bool counts_padding = true,
                     std::optional<int64_t> divisor = {}) const {
    if (kernel.size() == 1) {
      return at::avg_pool1d(x, kernel, stride, padding, ceil_mode, counts_padding);
    }
    return (kernel.size() == 2 ? at::avg_pool2d : at::avg_pool3d)(
        x, kernel, stride, padding, ceil_mode, counts_padding, divisor);
  }

  Shape kernel;
  Shape stride;
  Shape padding;
  Shape dilation;
  bool ceil_mode;
  // LibTorch's 3-d average needs an input as large as the kernel, whatever the padding.
  bool whole_kernel = false;
};

void RefuseIndices(Fields& args) {
  if (!args.Bool("return_indices", false)) return;
  args.Fail("return_indices", "no layer takes them. Leave return_indices out.");
}

Layer MakeMaxPool(Fields& args, const Site& site) {
  Window window(args, site.dims);
  window.ReadPadding(args);
  window.dilation = ReadSizes(args, "dilation", site.dims, kAnySize, 1);
  RefuseIndices(args);
  return window.Plan(args, site, [window](const at::Tensor& x, const LayerCall&) {
    constexpr std::array kFunctions = {at::max_pool1d, at::max_pool2d, at::max_pool3d};
    return kFunctions[window.kernel.size() - 1](x, window.kernel, window.stride, window.padding,
                                                window.dilation, window.ceil_mode);
  });
}

Layer MakeAveragePool(Fields& args, const Site& site) {
  Window window(args, site.dims);
  window.ReadPadding(args);
  window.whole_kernel = site.dims == 3;
  const bool counts_padding = args.Bool("count_include_pad", true);
  std::optional<int64_t> divisor;
  if (site.dims > 1 && args.Has("divisor_override"))
    divisor = args.Int("divisor_override", kAnySize);
  return window.Plan(args, site, [=](const at::Tensor& x, const LayerCall&) {
    return window.Average(x, counts_padding, divisor);
  });
}

Layer MakePowerPool(Fields& args, const Site& site) {
  const double power = args.Number("norm_type", kAboveZero);
  Window window(args, site.dims);
  window.whole_kernel = site.dims == 3;
  return window.Plan(args, site, [=](const at::Tensor& x, const LayerCall&) {
    const at::Tensor mean = window.Average(x.pow(power));
    // The sign and relu give a window of zeros a gradient of 0, as in PyTorch.
    return mean.sign().mul(mean.abs().relu()).mul(KnownElements(window.kernel)).pow(1 / power);
  });
}

// A null in the list keeps that axis as it is, and is kUnknown here.
Shape ReadOutputSize(Fields& args, int64_t dims) {
  Json given = {{"output_size", args.Required("output_size", "1")}};
  std::vector<size_t> kept;
  if (Json& list = given.front(); list.is_array() && std::ssize(list) == dims) {
    for (size_t i = 0; i < list.size(); ++i) {
      if (list[i].is_null()) kept.push_back(i);
      if (list[i].is_null()) list[i] = 1;
    }
  }
  Fields filled(given, args.Place());
  Shape sizes = ReadSizes(filled, "output_size", dims, kAnySize);
  args.Fail(filled.status());
  for (const size_t i : kept) sizes[i] = kUnknown;
  return args.Settle("output_size", sizes);
}

// `input` with `sizes` for its last axes, apart from those that are kUnknown.
Shape WithLastAxes(Shape input, const Shape& sizes) {
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != kUnknown) input[input.size() - sizes.size() + i] = sizes[i];
  }
  return input;
}

Layer AdaptivePool(Fields& args, const Site& site,
                   const std::function<at::Tensor(const at::Tensor&, at::IntArrayRef)>& pool) {
  const Shape sizes = ReadOutputSize(args, site.dims);
  return {{WithLastAxes(site.input.shape, sizes), site.dtype},
          OnTensor([=](const at::Tensor& x, const LayerCall&) {
            return pool(x, WithLastAxes(x.sizes().slice(x.dim() - sizes.size()).vec(), sizes));
          })};
}

Layer MakeAdaptiveAverage(Fields& args, const Site& site) {
  constexpr std::array kFunctions = {at::adaptive_avg_pool1d, at::adaptive_avg_pool2d,
                                     at::adaptive_avg_pool3d};
  return AdaptivePool(args, site, kFunctions[site.dims - 1]);
}

Layer MakeAdaptiveMax(Fields& args, const Site& site) {
  Layer layer = AdaptivePool(args, site, [](const at::Tensor& x, at::IntArrayRef sizes) {
    constexpr std::array kFunctions = {at::adaptive_max_pool1d, at::adaptive_max_pool2d,
                                       at::adaptive_max_pool3d};
    return std::get<0>(kFunctions[sizes.size() - 1](x, sizes));
  });
  RefuseIndices(args);
  return layer;
}

// The output's size along the pooled axes, from output_size or output_ratio.
Shape ReadFractionalSizes(Fields& args, at::IntArrayRef input) {
  const bool sized = args.Has("output_size");
  std::vector<double> ratios = args.Numbers("output_ratio", {0, 1});
  if (sized == !ratios.empty() || (ratios.size() > 1 && ratios.size() != input.size())) {
    args.Fail("", "it needs either output_size or output_ratio, for all axes or for each.");
  }
  if (sized) return ReadSizes(args, "output_size", std::ssize(input), kAnySize);
  ratios.resize(input.size(), ratios.empty() ? 1 : double{ratios[0]});
  Shape sizes;
  for (size_t i = 0; i < input.size(); ++i) {
    if (!IsKnown(input[i])) args.Fail("output_ratio", "it needs known sizes. Use output_size.");
    sizes.push_back(
        std::max<int64_t>(1, std::llround(std::floor(ratios[i] * static_cast<double>(input[i])))));
  }
  return sizes;
}

Layer MakeFractionalPool(Fields& args, const Site& site) {
  const Shape kernel = ReadSizes(args, "kernel_size", site.dims, kAnySize);
  const Shape sizes = ReadFractionalSizes(args, at::IntArrayRef(site.input.shape).slice(2));
  RefuseIndices(args);
  args.Ignore({"_random_samples"});
  Layer layer = {site.input};
  for (int64_t i = 0; i < site.dims; ++i) {
    Resize(args, layer, i + 2, sizes[i] + kernel[i] - (site.dims == 2 ? 1 : 0), sizes[i]);
  }
  layer.output.shape = WithLastAxes(site.input.shape, sizes);
  layer.forward = OnTensor([=](const at::Tensor& x,
                               const LayerCall& call) -> absl::StatusOr<at::Tensor> {
    // PyTorch draws the windows in eval mode too. Here a row always gets the same score.
    const Shape shape = {x.size(0), x.size(1), std::ssize(kernel)};
    ABSL_ASSIGN_OR_RETURN(const at::Tensor offsets,
                          call.training() ? Uniform(*call.key, shape) : at::full(shape, 0.5));
    return std::get<0>((kernel.size() == 2 ? at::fractional_max_pool2d : at::fractional_max_pool3d)(
        x, kernel, sizes, offsets.to(x.options())));
  });
  return layer;
}

}  // namespace

std::vector<LayerKind> PoolKinds() {
  std::vector<LayerKind> kinds;
  AddForEachDims("MaxPool", MakeMaxPool, kTakesPlanes, kinds);
  AddForEachDims("AvgPool", MakeAveragePool, kTakesPlanes, kinds);
  AddForEachDims("LPPool", MakePowerPool, kTakesPlanes, kinds);
  AddForEachDims("AdaptiveMaxPool", MakeAdaptiveMax, kTakesPlanes, kinds);
  AddForEachDims("AdaptiveAvgPool", MakeAdaptiveAverage, kTakesPlanes, kinds);
  kinds.push_back({"FractionalMaxPool2d", MakeFractionalPool, kTakesChannels[2], 2});
  kinds.push_back({"FractionalMaxPool3d", MakeFractionalPool, kTakesChannels[3], 3});
  return kinds;
}

}  // namespace cleave
