#include <functional>
#include <string>
#include <utility>

#include "ATen/ops/_log_softmax_backward_data.h"
#include "ATen/ops/_softmax_backward_data.h"
#include "ATen/ops/celu.h"
#include "ATen/ops/elu.h"
#include "ATen/ops/elu_backward.h"
#include "ATen/ops/gelu.h"
#include "ATen/ops/gelu_backward.h"
#include "ATen/ops/glu.h"
#include "ATen/ops/hardsigmoid.h"
#include "ATen/ops/hardswish.h"
#include "ATen/ops/hardtanh.h"
#include "ATen/ops/hardtanh_backward.h"
#include "ATen/ops/leaky_relu.h"
#include "ATen/ops/leaky_relu_backward.h"
#include "ATen/ops/log_sigmoid.h"
#include "ATen/ops/mish.h"
#include "ATen/ops/mish_backward.h"
#include "ATen/ops/relu6.h"
#include "ATen/ops/selu.h"
#include "ATen/ops/sigmoid_backward.h"
#include "ATen/ops/silu.h"
#include "ATen/ops/silu_backward.h"
#include "ATen/ops/softplus.h"
#include "ATen/ops/softplus_backward.h"
#include "ATen/ops/softshrink.h"
#include "ATen/ops/tanh_backward.h"
#include "ATen/ops/threshold.h"
#include "ATen/ops/threshold_backward.h"

#include "core/base/status.h"
#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/random/distributions.h"

namespace cleave {
namespace {

using In = const at::Tensor&;
using Activation = std::function<at::Tensor(In x)>;
// As Derivative. It may be empty.
using Slope = std::function<at::Tensor(In gradient, In x, In y)>;

Layer Activate(const Site& site, Activation function, Slope slope = nullptr,
               Padding padding = Padding::kHandled) {
  Layer layer = {site.input, OnTensor([function = std::move(function)](In x, const LayerCall&) {
                   return function(x);
                 }),
                 padding};
  if (!slope) return layer;
  layer.derivative = [slope = std::move(slope)](In gradient, In x, In y, const LayerCall&) {
    return slope(gradient, x, y);
  };
  return layer;
}

LayerFactory WithoutArguments(at::Tensor (*function)(In), const Slope& slope = nullptr) {
  return [=](Fields&, const Site& site) { return Activate(site, function, slope); };
}

// `backward` may be null.
LayerFactory WithNumber(std::string_view key, Range<double> range, double fallback,
                        at::Tensor (*function)(In, const at::Scalar&),
                        at::Tensor (*backward)(In gradient, In x, double) = nullptr) {
  return [=](Fields& args, const Site& site) {
    const double number = args.Number(key, range, fallback);
    const Slope slope = [=](In gradient, In x, In) { return backward(gradient, x, number); };
    return Activate(site, [=](In x) { return function(x, number); }, backward ? slope : nullptr);
  };
}

// `backward` may be null.
LayerFactory AlongDim(at::Tensor (*function)(In, int64_t),
                      at::Tensor (*backward)(In gradient, In y, int64_t,
                                             at::ScalarType) = nullptr) {
  return [=](Fields& args, const Site& site) {
    const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape, 1);
    const Slope slope = [=](In gradient, In, In y) {
      return backward(gradient, y, axis, y.scalar_type());
    };
    return Activate(
        site, [=](In x) { return function(x, axis); }, backward ? slope : nullptr,
        PaddingAlong(site.input.shape[axis]));
  };
}

Layer MakeGelu(Fields& args, const Site& site) {
  const std::string how = args.Word("approximate", {"none", "tanh"});
  return Activate(
      site, [=](In x) { return at::gelu(x, how); },
      [=](In gradient, In x, In) { return at::gelu_backward(gradient, x, how); });
}

Layer MakeGlu(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape, -1);
  Layer layer = Activate(site, [=](In x) { return at::glu(x, axis); });
  const int64_t size = site.input.shape[axis];
  if (size == kSteps) args.Fail("dim", "the steps of a sequence cannot be halved. Use another.");
  CheckDivides(args, "dim", 2, size, "values along it");
  Resize(args, layer, axis, 2, size / 2);
  return layer;
}

Layer MakeHardtanh(Fields& args, const Site& site) {
  // PyTorch still takes the older names, and prefers them.
  const double low = args.Number("min_value", {}, args.Number("min_val", {}, -1));
  const double high = args.Number("max_value", {}, args.Number("max_val", {}, 1));
  if (high <= low) args.Fail("max_val", "it must be above min_val.");
  return Activate(
      site, [=](In x) { return at::hardtanh(x, low, high); },
      [=](In gradient, In x, In) { return at::hardtanh_backward(gradient, x, low, high); });
}

Layer MakePrelu(Fields& args, const Site& site) {
  const Shape& shape = site.input.shape;
  const int64_t count = args.Int("num_parameters", kAnySize, 1);
  if (count != 1) InferredSize(args, "num_parameters", shape.size() > 1 ? shape[1] : 1);
  return {site.input,
          OnTensor([](In x, const LayerCall& call) { return x.prelu(call["weight"]); }),
          Padding::kHandled,
          {{"weight", {count}, Filled(args.Number("init", {}, 0.25))}}};
}

Layer MakeRrelu(Fields& args, const Site& site) {
  const double lower = args.Number("lower", {}, 1.0 / 8);
  const double upper = args.Number("upper", {}, 1.0 / 3);
  if (upper < lower) args.Fail("upper", "it is below lower. Swap them.");
  return {site.input, OnTensor([=](In x, const LayerCall& call) -> absl::StatusOr<at::Tensor> {
            if (!call.training()) return at::leaky_relu(x, (lower + upper) / 2);
            ABSL_ASSIGN_OR_RETURN(const at::Tensor slopes,
                                  Uniform(*call.key, x.sizes(), lower, upper));
            return x.where(x.gt(0), x.mul(slopes.to(x.options())));
          }),
          Padding::kHandled};
}

Layer MakeSoftmax2d(Fields&, const Site& site) {
  return Activate(
      site, [](In x) { return x.softmax(1); }, nullptr, PaddingAlong(site.input.shape[1]));
}

Layer MakeSoftplus(Fields& args, const Site& site) {
  const double beta = args.Number("beta", {}, 1);
  const double threshold = args.Number("threshold", {}, 20);
  if (beta == 0) args.Fail("beta", "it cannot be 0.");
  return Activate(
      site, [=](In x) { return at::softplus(x, beta, threshold); },
      [=](In gradient, In x, In) { return at::softplus_backward(gradient, x, beta, threshold); });
}

Layer MakeThreshold(Fields& args, const Site& site) {
  const double threshold = args.Number("threshold", {});
  const double value = args.Number("value", {});
  return Activate(site, [=](In x) { return at::threshold(x, threshold, value); });
}

}  // namespace

std::vector<LayerKind> ActivationKinds() {
  return {
      {"CELU", WithNumber("alpha", kAboveZero, 1, at::celu)},
      {"ELU", WithNumber(
                  "alpha", {}, 1, [](In x, const at::Scalar& a) { return at::elu(x, a); },
                  [](In g, In x, double a) { return at::elu_backward(g, a, 1, 1, false, x); })},
      {"GELU", MakeGelu},
      {"GLU", MakeGlu},
      {"Hardshrink",
       WithNumber("lambd", {}, 0.5, [](In x, const at::Scalar& a) { return x.hardshrink(a); })},
      {"Hardsigmoid", WithoutArguments(at::hardsigmoid)},
      {"Hardswish", WithoutArguments(at::hardswish)},
      {"Hardtanh", MakeHardtanh},
      {"LeakyReLU",
       WithNumber("negative_slope", {}, 0.01, at::leaky_relu,
                  [](In g, In x, double a) { return at::leaky_relu_backward(g, x, a, false); })},
      {"LogSigmoid", WithoutArguments(at::log_sigmoid)},
      {"LogSoftmax", AlongDim([](In x, int64_t dim) { return x.log_softmax(dim); },
                              at::_log_softmax_backward_data)},
      {"Mish", WithoutArguments(at::mish, [](In g, In x, In) { return at::mish_backward(g, x); })},
      {"PReLU", MakePrelu},
      {"ReLU", WithoutArguments([](In x) { return x.relu(); },
                                [](In g, In, In y) { return at::threshold_backward(g, y, 0); })},
      {"ReLU6", WithoutArguments(at::relu6,
                                 [](In g, In x, In) { return at::hardtanh_backward(g, x, 0, 6); })},
      {"RReLU", MakeRrelu},
      {"SELU", WithoutArguments(at::selu)},
      {"Sigmoid", WithoutArguments([](In x) { return x.sigmoid(); },
                                   [](In g, In, In y) { return at::sigmoid_backward(g, y); })},
      {"SiLU", WithoutArguments(at::silu, [](In g, In x, In) { return at::silu_backward(g, x); })},
      {"Softmax",
       AlongDim([](In x, int64_t dim) { return x.softmax(dim); }, at::_softmax_backward_data)},
      {"Softmax2d", MakeSoftmax2d, kTakesChannels[2]},
      {"Softmin", AlongDim([](In x, int64_t dim) { return x.neg().softmax(dim); })},
      {"Softplus", MakeSoftplus},
      {"Softshrink", WithNumber("lambd", {.min = 0}, 0.5, at::softshrink)},
      {"Softsign", WithoutArguments([](In x) { return x.div(x.abs().add(1)); })},
      {"Tanh", WithoutArguments([](In x) { return x.tanh(); },
                                [](In g, In, In y) { return at::tanh_backward(g, y); })},
      {"Tanhshrink", WithoutArguments([](In x) { return x.sub(x.tanh()); })},
      {"Threshold", MakeThreshold},
  };
}

}  // namespace cleave
