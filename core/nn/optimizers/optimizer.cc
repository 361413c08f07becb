#include "core/nn/optimizers/optimizer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/base/status.h"
#include "core/nn/forms.h"
#include "core/tensor/kernels.h"

namespace cleave {
namespace {

constexpr Range<double> kNotNegative = {.min = 0};

std::pair<double, double> ReadPair(Fields& args, std::string_view key, Range<double> range,
                                   std::pair<double, double> fallback) {
  const std::vector<double> pair = args.Numbers(key, range);
  if (pair.size() == 2) return {pair[0], pair[1]};
  if (args.Has(key))
    args.Fail(key, absl::StrCat("expected two numbers, as in ", Json(fallback).dump(), "."));
  return args.Settle(key, fallback);
}

// The running means of the gradient and of its square, in the first two slots.
struct Moments {
  explicit Moments(Fields& args) {
    std::tie(beta1, beta2) = ReadPair(args, "betas", {0, 1}, {0.9, 0.999});
    if (std::max(beta1, beta2) == 1) args.Fail("betas", "both must be below 1.");
    eps = args.Number("eps", kNotNegative, 1e-8);
  }

  void Advance(const ParameterUpdate& u) const {
    u.slots[0].lerp_(u.gradient, 1 - beta1);
    u.slots[1].mul_(beta2).addcmul_(u.gradient, u.gradient, 1 - beta2);
  }

  // The bias correction: the share of each mean that does not come from its initial zero.
  double Filled1(const ParameterUpdate& u) const { return 1 - std::pow(beta1, u.step); }
  double Filled2(const ParameterUpdate& u) const { return 1 - std::pow(beta2, u.step); }

  at::Tensor Divisor(const at::Tensor& square, const ParameterUpdate& u) const {
    return square.sqrt().div_(std::sqrt(Filled2(u))).add_(eps);
  }

  double beta1;
  double beta2;
  double eps;
};

Optimizer MakeSgd(Fields& args) {
  const double momentum = args.Number("momentum", kNotNegative, 0);
  const double dampening = args.Number("dampening", {}, 0);
  const bool nesterov = args.Bool("nesterov", false);
  if (nesterov && (momentum == 0 || dampening != 0)) {
    args.Fail("nesterov", "it needs a momentum above 0 and no dampening. Add momentum: 0.9.");
  }
  if (momentum == 0)
    return {{}, [](const ParameterUpdate& u) { u.weight.add_(u.gradient, -u.lr); }};
  return {{{"momentum_buffer"}}, [=](const ParameterUpdate& u) {
            const at::Tensor& buffer = u.slots[0];
            buffer.mul_(momentum).add_(u.gradient, u.step == 1 ? 1 : 1 - dampening);
            u.weight.add_(nesterov ? u.gradient.add(buffer, momentum) : buffer, -u.lr);
          }};
}

// In one pass over the values.
void FusedAdam(const Moments& moments, const ParameterUpdate& u) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  kernels::Adam({narrow(1 - moments.beta1), narrow(1 - moments.beta2), narrow(moments.eps),
                 narrow(u.lr / moments.Filled1(u)), narrow(1 / std::sqrt(moments.Filled2(u)))},
                PlainValues(u.gradient), u.slots[0].data_ptr<float>(), u.slots[1].data_ptr<float>(),
                u.weight.data_ptr<float>());
}

Optimizer MakeAdam(Fields& args) {
  const Moments moments(args);
  const bool amsgrad = args.Bool("amsgrad", false);
  Optimizer adam = {
      {{"exp_avg"}, {"exp_avg_sq"}}, [=](const ParameterUpdate& u) {
        if (!amsgrad && IsPlain(u.weight) && IsPlain(u.gradient)) {
          FusedAdam(moments, u);
          return;
        }
        moments.Advance(u);
        const at::Tensor& square = amsgrad ? u.slots[2].clamp_min_(u.slots[1]) : u.slots[1];
        u.weight.addcdiv_(u.slots[0], moments.Divisor(square, u), -u.lr / moments.Filled1(u));
      }};
  if (amsgrad) adam.slots.push_back({"max_exp_avg_sq"});
  return adam;
}

Optimizer MakeAdamax(Fields& args) {
  const Moments moments(args);
  return {{{"exp_avg"}, {"exp_inf"}}, [=](const ParameterUpdate& u) {
            u.slots[0].lerp_(u.gradient, 1 - moments.beta1);
            u.slots[1].mul_(moments.beta2).clamp_min_(u.gradient.abs().add_(moments.eps));
            u.weight.addcdiv_(u.slots[0], u.slots[1], -u.lr / moments.Filled1(u));
          }};
}

Optimizer MakeNadam(Fields& args) {
  const Moments moments(args);
  const double decay = args.Number("momentum_decay", kNotNegative, 4e-3);
  const auto momentum_at = [=](int64_t step) {
    return moments.beta1 * (1 - std::pow(0.96, static_cast<double>(step) * decay) / 2);
  };
  return {{{"exp_avg"}, {"exp_avg_sq"}, {"mu_product", true}}, [=](const ParameterUpdate& u) {
            moments.Advance(u);
            const double now = momentum_at(u.step);
            const double next = momentum_at(u.step + 1);
            const double product = now * (u.step == 1 ? 1 : u.slots[2].item<double>());
            u.slots[2].fill_(product);
            const at::Tensor divisor = moments.Divisor(u.slots[1], u);
            u.weight.addcdiv_(u.gradient, divisor, -u.lr * (1 - now) / (1 - product));
            u.weight.addcdiv_(u.slots[0], divisor, -u.lr * next / (1 - product * next));
          }};
}

Optimizer MakeRadam(Fields& args) {
  const Moments moments(args);
  return {{{"exp_avg"}, {"exp_avg_sq"}}, [=](const ParameterUpdate& u) {
            moments.Advance(u);
            const double filled = moments.Filled2(u);
            // How many gradients the mean square stands for, now and in the limit.
            const double limit = 2 / (1 - moments.beta2) - 1;
            const double length = limit - 2 * static_cast<double>(u.step) * (1 - filled) / filled;
            const double rate = -u.lr / moments.Filled1(u);
            if (length <= 5) {
              u.weight.add_(u.slots[0], rate);
              return;
            }
            const double trust =
                (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length);
            u.weight.addcdiv_(u.slots[0], u.slots[1].sqrt().add_(moments.eps),
                              rate * std::sqrt(trust * filled));
          }};
}

Optimizer MakeRmsprop(Fields& args) {
  const double alpha = args.Number("alpha", {0, 1}, 0.99);
  const double eps = args.Number("eps", kNotNegative, 1e-8);
  const double momentum = args.Number("momentum", kNotNegative, 0);
  const bool centered = args.Bool("centered", false);
  Optimizer rmsprop = {{{"square_avg"}}};
  if (centered) rmsprop.slots.push_back({"grad_avg"});
  if (momentum > 0) rmsprop.slots.push_back({"momentum_buffer"});
  rmsprop.update = [=](const ParameterUpdate& u) {
    at::Tensor square = u.slots[0].mul_(alpha).addcmul_(u.gradient, u.gradient, 1 - alpha);
    if (centered) square = square.sub(u.slots[1].lerp_(u.gradient, 1 - alpha).square());
    const at::Tensor direction = u.gradient.div(square.sqrt().add_(eps));
    u.weight.add_(momentum > 0 ? u.slots.back().mul_(momentum).add_(direction) : direction, -u.lr);
  };
  return rmsprop;
}

Optimizer MakeAdagrad(Fields& args) {
  const double decay = args.Number("lr_decay", kNotNegative, 0);
  const double initial = args.Number("initial_accumulator_value", kNotNegative, 0);
  const double eps = args.Number("eps", kNotNegative, 1e-10);
  return {{{"sum"}}, [=](const ParameterUpdate& u) {
            if (u.step == 1) u.slots[0].fill_(initial);
            u.slots[0].addcmul_(u.gradient, u.gradient);
            u.weight.addcdiv_(u.gradient, u.slots[0].sqrt().add_(eps),
                              -u.lr / (1 + static_cast<double>(u.step - 1) * decay));
          }};
}

Optimizer MakeAdadelta(Fields& args) {
  const double rho = args.Number("rho", {0, 1}, 0.9);
  const double eps = args.Number("eps", kNotNegative, 1e-6);
  return {{{"square_avg"}, {"acc_delta"}}, [=](const ParameterUpdate& u) {
            u.slots[0].mul_(rho).addcmul_(u.gradient, u.gradient, 1 - rho);
            const at::Tensor change =
                u.slots[1].add(eps).div_(u.slots[0].add(eps)).sqrt_().mul_(u.gradient);
            u.slots[1].mul_(rho).addcmul_(change, change, 1 - rho);
            u.weight.add_(change, -u.lr);
          }};
}

Optimizer MakeAsgd(Fields& args) {
  const double lambda = args.Number("lambd", kNotNegative, 1e-4);
  const double alpha = args.Number("alpha", {}, 0.75);
  const double start = args.Number("t0", {}, 1e6);
  return {{{"ax"}, {"eta", true}, {"mu", true}}, [=](const ParameterUpdate& u) {
            const double eta = u.step == 1 ? u.lr : u.slots[1].item<double>();
            u.weight.mul_(1 - lambda * eta).add_(u.gradient, -eta);
            u.slots[0].lerp_(u.weight, u.step == 1 ? 1 : u.slots[2].item<double>());
            const auto step = static_cast<double>(u.step);
            u.slots[1].fill_(u.lr / std::pow(1 + lambda * u.lr * step, alpha));
            u.slots[2].fill_(1 / std::max(1.0, step - start));
          }};
}

Optimizer MakeRprop(Fields& args) {
  const auto [shrink, grow] = ReadPair(args, "etas", kNotNegative, {0.5, 1.2});
  const auto [least, most] = ReadPair(args, "step_sizes", kNotNegative, {1e-6, 50});
  if (shrink == 0 || shrink >= 1 || grow <= 1) {
    args.Fail("etas", "the first must be between 0 and 1, and the second above 1.");
  }
  return {{{"prev"}, {"step_size"}}, [=](const ParameterUpdate& u) {
            const at::Tensor& size = u.slots[1];
            if (u.step == 1) size.fill_(u.lr);
            const at::Tensor agreement = u.gradient.mul(u.slots[0]);
            const at::Tensor turned = agreement.lt(0);
            size.copy_(size.mul(grow).where(agreement.gt(0), size.mul(shrink).where(turned, size)));
            u.slots[0].copy_(u.gradient.masked_fill(turned, 0));
            u.weight.addcmul_(u.slots[0].sign(), size.clamp_(least, most), -1);
          }};
}

// How `weight_decay` acts: not at all, through the gradient, on the weight, or as the dict says.
enum class Decay : uint8_t { kNone, kCoupled, kDecoupled, kEither };

struct OptimizerKind {
  std::string_view name;
  Optimizer (*make)(Fields& args);
  double lr;
  Decay decay = Decay::kCoupled;
};

constexpr OptimizerKind kOptimizerKinds[] = {
    {"SGD", MakeSgd, 1e-3},
    {"Adam", MakeAdam, 1e-3, Decay::kEither},
    {"AdamW", MakeAdam, 1e-3, Decay::kDecoupled},
    {"Adamax", MakeAdamax, 2e-3},
    {"NAdam", MakeNadam, 2e-3, Decay::kEither},
    {"RAdam", MakeRadam, 1e-3, Decay::kEither},
    {"RMSprop", MakeRmsprop, 1e-2},
    {"Adagrad", MakeAdagrad, 1e-2},
    {"Adadelta", MakeAdadelta, 1},
    {"ASGD", MakeAsgd, 1e-2},
    {"Rprop", MakeRprop, 1e-2, Decay::kNone},
};

// The kind's rule, after the steps that all rules share.
Optimizer ReadRule(const OptimizerKind& kind, Fields& args) {
  const double lr = args.Number("lr", kNotNegative, kind.lr);
  Optimizer optimizer = kind.make(args);
  optimizer.lr = lr;
  optimizer.adaptive = kind.make != MakeSgd && kind.make != MakeAsgd;
  bool decoupled = kind.decay == Decay::kDecoupled;
  const double decay = kind.decay == Decay::kNone
                           ? 0
                           : args.Number("weight_decay", kNotNegative, decoupled ? 1e-2 : 0);
  if (kind.decay == Decay::kEither) decoupled = args.Bool("decoupled_weight_decay", false);
  const bool maximize = args.Bool("maximize", false);
  optimizer.update = [=, rule = std::move(optimizer.update)](const ParameterUpdate& u) {
    at::Tensor gradient = maximize ? u.gradient.neg() : u.gradient;
    if (decay != 0 && decoupled) u.weight.mul_(1 - u.lr * decay);
    if (decay != 0 && !decoupled) gradient = gradient.add(u.weight, decay);
    rule({u.weight, gradient, u.slots, u.step, u.lr});
  };
  return optimizer;
}

}  // namespace

absl::StatusOr<Optimizer> ParseOptimizer(const Json& dict, const std::string& place) {
  const Json given = dict.is_null() ? Json{{"optimizer", "SGD"}, {"lr", 0.01}} : dict;
  ABSL_ASSIGN_OR_RETURN(const Json plain, PlainDict(given, "optimizer", "torch.optim", place));
  Fields args(plain, place);
  const OptimizerKind& kind = args.Choice("optimizer", kOptimizerKinds);
  ABSL_RETURN_IF_ERROR(args.status());
  Optimizer optimizer = ReadRule(kind, args);
  optimizer.schedule = ReadLrSchedule(args);
  constexpr Range<double> kBound = {.min = std::numeric_limits<float>::min()};
  if (args.Has("clip_grad_norm")) optimizer.clip_norm = args.Number("clip_grad_norm", kBound);
  if (args.Has("clip_grad_value")) optimizer.clip_value = args.Number("clip_grad_value", kBound);
  if (args.Has("shrinkage")) optimizer.shrinkage = args.Number("shrinkage", kNotNegative);
  // These choose between PyTorch's implementations of one rule, or are FATE's bookkeeping.
  args.Ignore({"foreach", "fused", "capturable", "differentiable", "config_type", "params"});
  ABSL_RETURN_IF_ERROR(args.Finish());
  optimizer.dict = given;
  optimizer.settings = Settled(args);
  return optimizer;
}

std::vector<Usage> OptimizerUsages() { return UsagesOf(kOptimizerKinds, ReadRule); }

}  // namespace cleave
