#include "core/nn/pass.h"

#include <utility>

#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/tensor/ops.h"

namespace cleave {
namespace {

absl::Status CheckLayout(const Value& output, const Value& gradient) {
  if (gradient.items.size() != output.items.size() ||
      (!gradient.names.empty() && gradient.names != output.names)) {
    return Invalid("Backward: the gradient must have the output's items, in their order.");
  }
  for (size_t i = 0; i < output.items.size(); ++i) {
    ABSL_RETURN_IF_ERROR(CheckLayout(output.items[i], gradient.items[i]));
  }
  if (!output.items.empty() || !gradient.tensor.defined() ||
      gradient.tensor.sizes() == output.tensor.sizes()) {
    return absl::OkStatus();
  }
  return Invalid("Backward: the gradient has shape ", ShapeText(gradient.tensor.sizes()),
                 ", but the output ", ShapeText(output.tensor.sizes()), ".");
}

Tensors TensorsOf(const Value& value) {
  Tensors tensors;
  for (const Value* leaf : Leaves(value)) tensors.push_back(leaf->tensor);
  return tensors;
}

Tensors ScaledGradients(const Tensors& outputs, Tensors gradients, const Tensors& leaves,
                        GradientSums& sums) {
  if (!sums.scale) return Differentiate(outputs, gradients, leaves);
  const double scale = *sums.scale;
  for (at::Tensor& gradient : gradients) {
    if (gradient.defined()) gradient = gradient.mul(scale);
  }
  Tensors found = Differentiate(outputs, gradients, leaves);
  for (at::Tensor& gradient : found) {
    if (!gradient.defined()) continue;
    gradient = gradient.div(scale);
    sums.overflowed |= !AllFinite(gradient);
  }
  return found;
}

}  // namespace

void GradientSums::Add(size_t variable, at::Tensor gradient) {
  if (by_variable.size() <= variable) by_variable.resize(variable + 1);
  at::Tensor& sum = by_variable[variable];
  sum = sum.defined() ? sum.add(gradient) : std::move(gradient);
}

void GradientSums::Complete() {
  for (const auto& [variable, compute] : std::exchange(postponed, {})) Add(variable, compute());
}

Pass Pass::Recorded(Value input, Tensors variables, Value output,
                    std::shared_ptr<GradientSums> sums) {
  GoBack go_back = [input = std::move(input), leaves = std::move(variables),
                    outputs = TensorsOf(output),
                    sums = std::move(sums)](const Value& gradient) mutable {
    const size_t weights = leaves.size();
    std::ranges::move(TensorsOf(input), std::back_inserter(leaves));
    const Tensors found = ScaledGradients(outputs, TensorsOf(gradient), leaves, *sums);
    for (size_t i = 0; i < weights; ++i) {
      if (found[i].defined()) sums->Add(i, found[i]);
    }
    size_t next = weights;
    for (Value* leaf : Leaves(input)) {
      const at::Tensor& own = found[next++];
      leaf->tensor =
          own.defined() || !leaf->tensor.requires_grad() ? own : at::zeros_like(leaf->tensor);
    }
    return std::move(input);
  };
  for (Value* leaf : Leaves(output)) leaf->tensor = leaf->tensor.detach();
  return {std::move(output), std::move(go_back)};
}

absl::StatusOr<Value> Pass::Backward(const Value& gradient) && {
  if (!go_back_) return Refused("Backward: this pass has gone backward already.");
  ABSL_RETURN_IF_ERROR(CheckLayout(output_, gradient));
  GoBack go_back = std::exchange(go_back_, nullptr);
  return Guard([&] { return go_back(gradient); });
}

}  // namespace cleave
