#include "core/nn/optimizers/updater.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "ATen/ops/scalar_tensor.h"
#include "ATen/ops/softshrink.h"
#include "ATen/ops/zeros_like.h"
#include "c10/core/GradMode.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/tensor/dtype.h"

namespace cleave {

Updater::Updater(Optimizer optimizer, Horizon horizon, bool scales)
    : optimizer_(std::move(optimizer)), horizon_(horizon), scales_(scales) {}

Updater::ParameterState Updater::FreshState(const at::Tensor& weight) const {
  ParameterState state;
  for (const Slot& slot : optimizer_.slots) {
    state.slots.push_back(slot.scalar ? at::scalar_tensor(0, at::kDouble) : at::zeros_like(weight));
  }
  return state;
}

void Updater::Step(std::span<const Gathered> parameters, double norm, double lr_scale) {
  const c10::NoGradGuard no_recording;
  const double rate = lr_scale * learning_rate();
  // As in torch.nn.utils.clip_grad_norm_.
  const double clip = optimizer_.clip_norm ? *optimizer_.clip_norm / (norm + 1e-6) : 1;
  // Noise moves a weight in proportion to the square root of an epoch's steps. Scaled like this,
  // the penalty outweighs noise by the same factor for any number of rows.
  const double threshold =
      rate * optimizer_.shrinkage *
      std::min(1.0, std::sqrt(50 / static_cast<double>(horizon_.steps_per_epoch)));
  for (const auto& [name, weight, gathered, shrinks] : parameters) {
    at::Tensor gradient = gathered;
    if (clip < 1) gradient = gradient.mul(clip);
    if (const auto bound = optimizer_.clip_value) gradient = gradient.clamp(-*bound, *bound);
    ParameterState& state = parameters_[name];
    if (state.step == 0) state = FreshState(weight);
    optimizer_.update({weight, gradient, state.slots, ++state.step, rate});
    if (shrinks && threshold > 0) {
      at::Tensor values = weight.detach();
      at::softshrink_out(values, values, threshold);
    }
  }
  ++steps_;
  if (scales_ && ++steps_at_scale_ == kStepsToGrow) {
    scale_ = std::min(2 * scale_, 0x1p64);
    steps_at_scale_ = 0;
  }
}

void Updater::Skip() {
  ++steps_;
  scale_ = std::max(scale_ / 2, 0x1p-24);
  steps_at_scale_ = 0;
}

NamedTensors Updater::State() const {
  NamedTensors state = {{"steps", at::scalar_tensor(steps_, at::kLong)},
                        {"earlier_steps", at::scalar_tensor(earlier_.steps, at::kLong)},
                        {"earlier_epochs", at::scalar_tensor(earlier_.epochs, at::kLong)},
                        {"scale", at::scalar_tensor(scale_, at::kDouble)},
                        {"steps_at_scale", at::scalar_tensor(steps_at_scale_, at::kLong)}};
  for (const auto& [name, parameter] : parameters_) {
    state[name + ".step"] = at::scalar_tensor(parameter.step, at::kLong);
    for (size_t i = 0; i < parameter.slots.size(); ++i) {
      state[absl::StrCat(name, ".", optimizer_.slots[i].name)] = parameter.slots[i];
    }
  }
  return state;
}

NamedTensors Updater::StateToCarry() const {
  Updater next = *this;
  next.earlier_ = After(std::exchange(next.steps_, 0));
  return next.State();
}

absl::Status Updater::Restore(const NamedTensors& state, const NamedTensors& weights) {
  Updater restored(optimizer_, horizon_, scales_);
  for (const auto& [name, weight] : weights) {
    if (state.contains(name + ".step")) restored.parameters_[name] = FreshState(weight);
  }
  const NamedTensors own = restored.State();
  ABSL_RETURN_IF_ERROR(CheckSameLayout(own, state));
  for (const auto& [name, tensor] : own) tensor.copy_(state.at(name));
  for (auto& [name, parameter] : restored.parameters_) {
    parameter.step = state.at(name + ".step").item<int64_t>();
  }
  restored.steps_ = state.at("steps").item<int64_t>();
  restored.earlier_ = {state.at("earlier_steps").item<int64_t>(),
                       state.at("earlier_epochs").item<int64_t>()};
  restored.scale_ = state.at("scale").item<double>();
  restored.steps_at_scale_ = state.at("steps_at_scale").item<int64_t>();
  *this = std::move(restored);
  return absl::OkStatus();
}

absl::Status CheckSameLayout(const NamedTensors& own, const NamedTensors& given) {
  const auto text = [](const at::Tensor& tensor) {
    return absl::StrCat(DtypeName(tensor.scalar_type()), " ", ShapeText(tensor.sizes()));
  };
  for (const auto& [name, tensor] : own) {
    const auto found = given.find(name);
    if (found == given.end()) {
      const auto names = std::views::keys(given);
      return Invalid(Quoted(name), " is missing from ",
                     Printable(Listed(std::vector(names.begin(), names.end()), 6)), ".");
    }
    if (found->second.sizes() != tensor.sizes() ||
        found->second.is_floating_point() != tensor.is_floating_point()) {
      return Invalid(Quoted(name), " is ", text(found->second), ", but the model needs ",
                     text(tensor), ".");
    }
  }
  for (const auto& [name, tensor] : given) {
    if (!own.contains(name)) return Invalid(Quoted(name), " is not part of the model.");
  }
  return absl::OkStatus();
}

}  // namespace cleave
