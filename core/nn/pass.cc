#include "core/nn/pass.h"

#include <utility>

#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/tensor/ops.h"

namespace cleave {
namespace {

// The outputs that gradients start from, each beside its gradient.
struct Roots {
  absl::Status Add(const Value& output, const Value& gradient) {
    if (gradient.items.size() != output.items.size() ||
        (!gradient.names.empty() && gradient.names != output.names)) {
      return Invalid("Backward: the gradient must have the output's items, in their order.");
    }
    for (size_t i = 0; i < output.items.size(); ++i) {
      ABSL_RETURN_IF_ERROR(Add(output.items[i], gradient.items[i]));
    }
    if (!output.items.empty() || !gradient.tensor.defined()) return absl::OkStatus();
    if (gradient.tensor.sizes() != output.tensor.sizes()) {
      return Invalid("Backward: the gradient has shape ", ShapeText(gradient.tensor.sizes()),
                     ", but the output ", ShapeText(output.tensor.sizes()), ".");
    }
    outputs.push_back(output.tensor);
    gradients.push_back(gradient.tensor);
    return absl::OkStatus();
  }

  absl::StatusOr<Tensors> GoBack(const Tensors& leaves, GradientSums& sums) {
    if (!sums.scale) return Differentiate(outputs, gradients, leaves);
    const double scale = *sums.scale;
    for (at::Tensor& gradient : gradients) gradient = gradient.mul(scale);
    Tensors found = Differentiate(outputs, gradients, leaves);
    for (at::Tensor& gradient : found) {
      if (!gradient.defined()) continue;
      gradient = gradient.div(scale);
      sums.overflowed |= !AllFinite(gradient);
    }
    return found;
  }

  Tensors outputs;
  Tensors gradients;
};

}  // namespace

Value Pass::output() const {
  Value output = output_;
  for (Value* leaf : Leaves(output)) leaf->tensor = leaf->tensor.detach();
  return output;
}

absl::StatusOr<Value> Pass::Backward(const Value& gradient) && {
  if (!sums_) return Refused("Backward: this pass has gone backward already.");
  Roots roots;
  ABSL_RETURN_IF_ERROR(roots.Add(output_, gradient));
  Pass pass = std::move(*this);
  Tensors leaves;
  for (const auto& [name, parameter] : pass.parameters_) leaves.push_back(parameter);
  for (const Value* input : Leaves(pass.input_)) leaves.push_back(input->tensor);
  ABSL_ASSIGN_OR_RETURN(const Tensors found,
                        Guard([&] { return roots.GoBack(leaves, *pass.sums_); }));

  auto next = found.begin();
  for (const auto& [name, parameter] : pass.parameters_) {
    if (const at::Tensor& own = *next++; own.defined()) {
      at::Tensor& sum = pass.sums_->by_parameter[name];
      sum = sum.defined() ? sum.add(own) : own;
    }
  }
  for (Value* input : Leaves(pass.input_)) {
    const at::Tensor& own = *next++;
    input->tensor =
        own.defined() || !input->tensor.requires_grad() ? own : at::zeros_like(input->tensor);
  }
  return std::move(pass.input_);
}

}  // namespace cleave
