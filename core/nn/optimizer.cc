#include "core/nn/optimizer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/fields.h"
#include "core/base/status.h"

namespace cleave {
namespace {

// The gradient after `maximize` and L2 `weight_decay`, which every rule takes.
struct GradientRule {
  explicit GradientRule(Fields& args)
      : maximize(args.Bool("maximize", false)), decay(args.Number("weight_decay", {.min = 0}, 0)) {}

  at::Tensor operator()(const ParameterUpdate& update) const {
    const at::Tensor gradient = maximize ? update.gradient.neg() : update.gradient;
    return decay == 0 ? gradient : gradient.add(update.weight, decay);
  }

  bool maximize;
  double decay;
};

Optimizer MakeSgd(Fields& args) {
  const double lr = args.Number("lr", {.min = 0}, 1e-3);
  const double momentum = args.Number("momentum", {.min = 0}, 0);
  const double dampening = args.Number("dampening", {}, 0);
  const bool nesterov = args.Bool("nesterov", false);
  const GradientRule gradient_of(args);
  if (nesterov && (momentum == 0 || dampening != 0)) {
    args.Fail("nesterov", "it needs a momentum above 0 and no dampening. Add momentum: 0.9.");
  }

  Optimizer sgd;
  if (momentum != 0) sgd.slots = {"momentum_buffer"};
  sgd.update = [=](const ParameterUpdate& update) {
    at::Tensor direction = gradient_of(update);
    if (momentum != 0) {
      const at::Tensor& buffer = update.slots[0];
      buffer.mul_(momentum).add_(direction, update.step == 1 ? 1 : 1 - dampening);
      direction = nesterov ? direction.add(buffer, momentum) : buffer;
    }
    update.weight.add_(direction, -lr);
  };
  return sgd;
}

std::pair<double, double> ReadBetas(Fields& args) {
  const std::vector<double> betas = args.Numbers("betas", {0, 1});
  if (betas.size() == 2 && std::ranges::max(betas) < 1) return {betas[0], betas[1]};
  if (args.Has("betas")) args.Fail("betas", "expected two numbers below 1, as in [0.9, 0.999].");
  return {0.9, 0.999};
}

Optimizer MakeAdam(Fields& args) {
  const double lr = args.Number("lr", {.min = 0}, 1e-3);
  const auto [beta1, beta2] = ReadBetas(args);
  const double eps = args.Number("eps", {.min = 0}, 1e-8);
  const bool amsgrad = args.Bool("amsgrad", false);
  const GradientRule gradient_of(args);

  Optimizer adam = {.slots = {"exp_avg", "exp_avg_sq"}};
  if (amsgrad) adam.slots.emplace_back("max_exp_avg_sq");
  adam.update = [=](const ParameterUpdate& update) {
    const at::Tensor gradient = gradient_of(update);
    const at::Tensor& mean = update.slots[0].lerp_(gradient, 1 - beta1);
    const at::Tensor& square = update.slots[1].mul_(beta2).addcmul_(gradient, gradient, 1 - beta2);
    const at::Tensor& scale = amsgrad ? update.slots[2].clamp_min_(square) : square;
    const auto step = static_cast<double>(update.step);
    const at::Tensor divisor = scale.sqrt().div_(std::sqrt(1 - std::pow(beta2, step))).add_(eps);
    update.weight.addcdiv_(mean, divisor, -lr / (1 - std::pow(beta1, step)));
  };
  return adam;
}

struct OptimizerKind {
  std::string_view name;
  Optimizer (*make)(Fields& args);
};

constexpr OptimizerKind kOptimizerKinds[] = {
    {"SGD", MakeSgd},
    {"Adam", MakeAdam},
};

}  // namespace

absl::StatusOr<Optimizer> ParseOptimizer(const Json& dict, std::string place) {
  const Json given = dict.is_null() ? Json{{"optimizer", "SGD"}, {"lr", 0.01}} : dict;
  Fields args(given, std::move(place));
  const OptimizerKind& kind = args.Choice("optimizer", kOptimizerKinds);
  ABSL_RETURN_IF_ERROR(args.status());
  Optimizer optimizer = kind.make(args);
  // These choose between PyTorch's implementations of one rule.
  args.Ignore({"foreach", "fused", "capturable", "differentiable"});
  ABSL_RETURN_IF_ERROR(args.Finish());
  optimizer.dict = given;
  return optimizer;
}

}  // namespace cleave
