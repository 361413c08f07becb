#include "ATen/ops/linear.h"

#include <string>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/batch_share.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/tensor/ops.h"
#include "core/tensor/product.h"

namespace cleave {
namespace {

// A linear map under autograd. Only a large product repays the overhead of a custom gradient.
at::Tensor Affine(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  if (x.dim() != 2 || x.size(0) * weight.numel() < 1 << 21 || !IsPlain(x) || !IsPlain(weight) ||
      !c10::impl::tls_is_dispatch_key_excluded(c10::DispatchKey::AutocastCPU)) {
    return at::linear(x, weight, bias);
  }
  const auto multiply = [](const Tensors& in) {
    const auto backward = [in](const Tensors& gradients) {
      const at::Tensor gradient = gradients[0].contiguous();
      return Tensors{
          in[0].requires_grad() ? Product(gradient, in[1], Transposed::kNeither) : at::Tensor(),
          in[1].requires_grad() ? Product(gradient, in[0], Transposed::kLeft) : at::Tensor()};
    };
    return WithGradient{{Product(in[0], in[1], Transposed::kRight)}, backward};
  };
  const at::Tensor y = CustomGradient(multiply, {x, weight})[0];
  return bias.defined() ? y.add(bias) : y;
}

Layer MakeLinear(Fields& args, const Site& site) {
  const int64_t in = InferredSize(args, "in_features", site.input.shape.back());
  const int64_t out = args.Int("out_features", kAnySize);
  Layer layer = {site.input, OnTensor([](const at::Tensor& x, const LayerCall& call) {
                   return Affine(x, call["weight"], call["bias"]);
                 }),
                 Padding::kHandled};
  layer.output.shape.back() = out;
  AddLinear("", in, out, args.Bool("bias", true), layer);
  return layer;
}

std::vector<bool> ReadBiases(Fields& args, size_t count) {
  if (!args.Optional("bias").is_array()) return std::vector(count, args.Bool("bias", true));
  std::vector<bool> biases;
  for (const std::string& text : args.Texts("bias")) {
    if (const std::optional<bool> flag = ParseTruth(text)) biases.push_back(*flag);
  }
  if (biases.size() != count || args.Optional("bias").size() != count) {
    args.Fail("bias", absl::StrCat("expected true, false or a list of ", count, " of those."));
  }
  biases.resize(count);
  return biases;
}

void AddInteractiveInput(Fields& args, size_t input, int64_t width, int64_t mapped_from, bool bias,
                         Layer& layer) {
  const int64_t out = layer.output.shape[1];
  const size_t weight = layer.variables.size();
  AddLinear(absl::StrCat(input, "."), mapped_from > 0 ? mapped_from : width, out, bias, layer);
  if (mapped_from == 0) return;
  if (width != out) args.Fail("mapped_from", "an input that is mapped already is out_dim wide.");
  layer.variables.erase(layer.variables.begin() + static_cast<ptrdiff_t>(weight));
}

at::Tensor InteractiveTerm(const at::Tensor& x, const at::Tensor& weight, const at::Tensor& bias) {
  if (weight.defined()) return at::linear(x, weight, bias);
  return bias.defined() ? x.add(bias) : x;
}

// FATE's: a linear map of each input, their sum, an activation and dropout. An input whose entry in
// `mapped_from` is above 0 had that width, and has been multiplied by its weight elsewhere.
Layer MakeInteractive(Fields& args, const Site& site) {
  const std::vector<const Spec*> inputs = Leaves(site.input);
  const int64_t out = args.Int("out_dim", kAnySize);
  std::string activation = args.Word("activation", {"relu", "tanh", "sigmoid", "none"});
  if (args.IsNull("activation")) activation = "none";
  const double rate = args.Number("dropout", {0, 1}, 0);
  const std::vector<bool> biases = ReadBiases(args, inputs.size());
  Shape mapped = args.Ints("mapped_from", kSizeOrZero);
  mapped.resize(inputs.size());

  Layer layer = {{{kBatch, out}, site.dtype}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape& shape = inputs[i]->shape;
    if (shape.size() != 2 || shape[0] != kBatch || shape[1] == kSteps) {
      args.Fail("", absl::StrCat("it takes tensors of [N, width], but one is ", ShapeText(shape),
                                 ". Add Flatten before it."));
    }
    AddInteractiveInput(args, i, shape.back(), mapped[i], biases[i], layer);
  }
  layer.forward = [=, dtype = site.dtype](const Value& x,
                                          const LayerCall& call) -> absl::StatusOr<Value> {
    at::Tensor y;
    int64_t i = 0;
    for (const Value* input : Leaves(x)) {
      const std::string prefix = absl::StrCat(i++, ".");
      const at::Tensor term =
          InteractiveTerm(input->tensor.to(dtype), call[prefix + "weight"], call[prefix + "bias"]);
      y = y.defined() ? y.add(term) : term;
    }
    if (activation == "relu") y = y.relu();
    if (activation == "tanh") y = y.tanh();
    if (activation == "sigmoid") y = y.sigmoid();
    return Value{call.training() ? BatchDropout(*call.key, y, 0, rate) : y};
  };
  return layer;
}

}  // namespace

std::vector<LayerKind> LinearKinds() {
  constexpr Takes kTakesFeatures = {"[N, ..., F]", 2};
  return {
      {"Linear", MakeLinear, kTakesFeatures},
      {"LazyLinear", MakeLinear, kTakesFeatures},
      {"InteractiveLayer",
       MakeInteractive,
       {.text = "[N, F], or a tuple of those", .min_rank = 2, .form = Takes::Form::kAnything}},
  };
}

}  // namespace cleave
