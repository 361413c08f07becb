#include <functional>
#include <string>
#include <utility>

#include "ATen/ops/celu.h"
#include "ATen/ops/elu.h"
#include "ATen/ops/gelu.h"
#include "ATen/ops/glu.h"
#include "ATen/ops/hardsigmoid.h"
#include "ATen/ops/hardswish.h"
#include "ATen/ops/hardtanh.h"
#include "ATen/ops/leaky_relu.h"
#include "ATen/ops/log_sigmoid.h"
#include "ATen/ops/mish.h"
#include "ATen/ops/relu6.h"
#include "ATen/ops/selu.h"
#include "ATen/ops/silu.h"
#include "ATen/ops/softplus.h"
#include "ATen/ops/softshrink.h"
#include "ATen/ops/threshold.h"

#include "core/base/status.h"
#include "core/nn/initializers.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/random/distributions.h"

namespace cleave {
namespace {

using Activation = std::function<at::Tensor(const at::Tensor&)>;

Layer Activate(const Site& site, Activation function, Padding padding = Padding::kHandled) {
  return {site.input,
          OnTensor([function = std::move(function)](const at::Tensor& x, const LayerCall&) {
            return function(x);
          }),
          padding};
}

LayerFactory WithoutArguments(at::Tensor (*function)(const at::Tensor&)) {
  return [function](Fields&, const Site& site) { return Activate(site, function); };
}

LayerFactory WithNumber(std::string_view key, Range<double> range, double fallback,
                        at::Tensor (*function)(const at::Tensor&, const at::Scalar&)) {
  return [=](Fields& args, const Site& site) {
    const double number = args.Number(key, range, fallback);
    return Activate(site, [=](const at::Tensor& x) { return function(x, number); });
  };
}

LayerFactory AlongDim(at::Tensor (*function)(const at::Tensor&, int64_t)) {
  return [function](Fields& args, const Site& site) {
    const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape, 1);
    return Activate(
        site, [=](const at::Tensor& x) { return function(x, axis); },
        PaddingAlong(site.input.shape[axis]));
  };
}

Layer MakeGelu(Fields& args, const Site& site) {
  const std::string how = args.Word("approximate", {"none", "tanh"});
  return Activate(site, [=](const at::Tensor& x) { return at::gelu(x, how); });
}

Layer MakeGlu(Fields& args, const Site& site) {
  const int64_t axis = ReadInnerAxis(args, "dim", site.input.shape, -1);
  Layer layer = Activate(site, [=](const at::Tensor& x) { return at::glu(x, axis); });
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
  return Activate(site, [=](const at::Tensor& x) { return at::hardtanh(x, low, high); });
}

Layer MakePrelu(Fields& args, const Site& site) {
  const Shape& shape = site.input.shape;
  const int64_t count = args.Int("num_parameters", kAnySize, 1);
  if (count != 1) InferredSize(args, "num_parameters", shape.size() > 1 ? shape[1] : 1);
  return {
      site.input,
      OnTensor([](const at::Tensor& x, const LayerCall& call) { return x.prelu(call["weight"]); }),
      Padding::kHandled,
      {{"weight", {count}, Filled(args.Number("init", {}, 0.25))}}};
}

Layer MakeRrelu(Fields& args, const Site& site) {
  const double lower = args.Number("lower", {}, 1.0 / 8);
  const double upper = args.Number("upper", {}, 1.0 / 3);
  if (upper < lower) args.Fail("upper", "it is below lower. Swap them.");
  return {site.input,
          OnTensor([=](const at::Tensor& x, const LayerCall& call) -> absl::StatusOr<at::Tensor> {
            if (!call.training()) return at::leaky_relu(x, (lower + upper) / 2);
            ABSL_ASSIGN_OR_RETURN(const at::Tensor slopes,
                                  Uniform(*call.key, x.sizes(), lower, upper));
            return x.where(x.gt(0), x.mul(slopes.to(x.options())));
          }),
          Padding::kHandled};
}

Layer MakeSoftmax2d(Fields&, const Site& site) {
  return Activate(
      site, [](const at::Tensor& x) { return x.softmax(1); }, PaddingAlong(site.input.shape[1]));
}

Layer MakeSoftplus(Fields& args, const Site& site) {
  const double beta = args.Number("beta", {}, 1);
  const double threshold = args.Number("threshold", {}, 20);
  if (beta == 0) args.Fail("beta", "it cannot be 0.");
  return Activate(site, [=](const at::Tensor& x) { return at::softplus(x, beta, threshold); });
}

Layer MakeThreshold(Fields& args, const Site& site) {
  const double threshold = args.Number("threshold", {});
  const double value = args.Number("value", {});
  return Activate(site, [=](const at::Tensor& x) { return at::threshold(x, threshold, value); });
}

}  // namespace

std::vector<LayerKind> ActivationKinds() {
  using T = const at::Tensor&;
  return {
      {"CELU", WithNumber("alpha", kAboveZero, 1, at::celu)},
      {"ELU", WithNumber("alpha", {}, 1, [](T x, const at::Scalar& a) { return at::elu(x, a); })},
      {"GELU", MakeGelu},
      {"GLU", MakeGlu},
      {"Hardshrink",
       WithNumber("lambd", {}, 0.5, [](T x, const at::Scalar& a) { return x.hardshrink(a); })},
      {"Hardsigmoid", WithoutArguments(at::hardsigmoid)},
      {"Hardswish", WithoutArguments(at::hardswish)},
      {"Hardtanh", MakeHardtanh},
      {"LeakyReLU", WithNumber("negative_slope", {}, 0.01, at::leaky_relu)},
      {"LogSigmoid", WithoutArguments(at::log_sigmoid)},
      {"LogSoftmax", AlongDim([](T x, int64_t dim) { return x.log_softmax(dim); })},
      {"Mish", WithoutArguments(at::mish)},
      {"PReLU", MakePrelu},
      {"ReLU", WithoutArguments([](T x) { return x.relu(); })},
      {"ReLU6", WithoutArguments(at::relu6)},
      {"RReLU", MakeRrelu},
      {"SELU", WithoutArguments(at::selu)},
      {"Sigmoid", WithoutArguments([](T x) { return x.sigmoid(); })},
      {"SiLU", WithoutArguments(at::silu)},
      {"Softmax", AlongDim([](T x, int64_t dim) { return x.softmax(dim); })},
      {"Softmax2d", MakeSoftmax2d, kTakesChannels[2]},
      {"Softmin", AlongDim([](T x, int64_t dim) { return x.neg().softmax(dim); })},
      {"Softplus", MakeSoftplus},
      {"Softshrink", WithNumber("lambd", {.min = 0}, 0.5, at::softshrink)},
      {"Softsign", WithoutArguments([](T x) { return x.div(x.abs().add(1)); })},
      {"Tanh", WithoutArguments([](T x) { return x.tanh(); })},
      {"Tanhshrink", WithoutArguments([](T x) { return x.sub(x.tanh()); })},
      {"Threshold", MakeThreshold},
  };
}

}  // namespace cleave
