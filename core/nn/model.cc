#include "core/nn/model.h"

#include <cmath>
#include <utility>

#include "ATen/ops/zeros_like.h"
#include "c10/core/GradMode.h"
#include "torch/csrc/autograd/autograd.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/tensor/dtype.h"

namespace cleave {
namespace {

std::string TensorText(const at::Tensor& tensor) {
  return absl::StrCat(DtypeName(tensor.scalar_type()), " ", ShapeText(tensor.sizes()));
}

absl::Status CheckSameLayout(const NamedTensors& own, const NamedTensors& given) {
  for (const auto& [name, tensor] : own) {
    const auto found = given.find(name);
    if (found == given.end()) return Invalid(Quoted(name), " is missing.");
    if (TensorText(found->second) != TensorText(tensor)) {
      return Invalid(Quoted(name), " is ", TensorText(found->second), ", but the model needs ",
                     TensorText(tensor), ".");
    }
  }
  for (const auto& [name, tensor] : given) {
    if (!own.contains(name)) return Invalid(Quoted(name), " is not part of the model.");
  }
  return absl::OkStatus();
}

}  // namespace

at::Tensor Pass::Backward(const at::Tensor& output_gradient) && {
  const Pass pass = std::move(*this);
  std::vector<at::Tensor> leaves;
  for (const at::Tensor& variable : pass.variables_) {
    if (variable.requires_grad()) leaves.push_back(variable);
  }
  if (pass.input_.requires_grad()) leaves.push_back(pass.input_);
  if (leaves.empty()) return {};

  const std::vector<at::Tensor> found =
      torch::autograd::grad({pass.output_}, leaves, {output_gradient});
  auto next = found.begin();
  for (size_t i = 0; i < pass.variables_.size(); ++i) {
    if (!pass.variables_[i].requires_grad()) continue;
    at::Tensor& sum = (*pass.gradients_)[i];
    sum = sum.defined() ? sum.add(*next) : *next;
    ++next;
  }
  return pass.input_.requires_grad() ? *next : at::Tensor();
}

Model::Model(Network network, Optimizer optimizer, std::optional<Loss> loss, const Key& key)
    : network_(std::move(network)),
      optimizer_(std::move(optimizer)),
      loss_(std::move(loss)),
      gradients_(std::make_shared<Pass::Gradients>(network_.variables().size())) {
  for (const VariableSpec& spec : network_.variables()) {
    const at::Tensor value = spec.initialize(key.Fold(spec.name), spec.shape);
    std::vector<at::Tensor>& slots =
        slots_.emplace_back(spec.trainable ? optimizer_.slots.size() : 0);
    for (at::Tensor& slot : slots) slot = at::zeros_like(value);
    variables_.push_back(value.requires_grad_(spec.trainable));
  }
}

Pass Model::Forward(const at::Tensor& x, const Key& key, InputGradient wanted) {
  const c10::AutoGradMode record(true);
  Pass pass;
  pass.input_ = x.detach().requires_grad_(wanted == InputGradient::kCompute);
  pass.variables_ = variables_;
  pass.gradients_ = gradients_;
  pass.output_ = network_.Forward(pass.input_, variables_, &key);
  return pass;
}

void Model::DetachFromPasses() {
  if (gradients_.use_count() == 1) return;
  for (at::Tensor& variable : variables_) {
    variable = variable.detach().clone().requires_grad_(variable.requires_grad());
  }
}

void Model::Update() {
  const c10::NoGradGuard no_recording;
  DetachFromPasses();
  ++updates_;
  for (size_t i = 0; i < variables_.size(); ++i) {
    const at::Tensor gradient = std::exchange((*gradients_)[i], at::Tensor());
    if (gradient.defined()) optimizer_.update({variables_[i], gradient, slots_[i], updates_});
  }
}

absl::StatusOr<std::pair<at::Tensor, double>> Model::ComputeLoss(const at::Tensor& output,
                                                                 const at::Tensor& labels) const {
  if (!loss_) return Refused("This model has no loss. Train it with Forward and Backward.");
  // The output is checked too, because BCELoss throws on a NaN.
  if (AllFinite(output)) {
    at::Tensor loss = loss_->compute(output, labels);
    const double rows = loss_->sums ? static_cast<double>(output.size(0)) : 1;
    const double mean = loss.item<double>() / rows;
    if (std::isfinite(mean)) return std::pair(std::move(loss), mean);
  }
  return absl::OutOfRangeError("the loss is not finite.");
}

absl::StatusOr<Model::Step> Model::TrainStep(const at::Tensor& x, const at::Tensor& labels,
                                             const Key& key) {
  const c10::AutoGradMode record(true);
  Pass pass = Forward(x, key, InputGradient::kCompute);
  Step step;
  ABSL_ASSIGN_OR_RETURN(std::tie(pass.output_, step.loss), ComputeLoss(pass.output_, labels));
  step.input_gradient = std::move(pass).Backward(at::Tensor());
  Update();
  return step;
}

at::Tensor Model::Predict(const at::Tensor& x) const {
  const c10::NoGradGuard no_recording;
  return network_.Forward(x, variables_, nullptr);
}

absl::StatusOr<double> Model::MeanLoss(const at::Tensor& output, const at::Tensor& labels) const {
  ABSL_ASSIGN_OR_RETURN(const auto loss, ComputeLoss(output, labels));
  return loss.second;
}

NamedTensors Model::Weights() const {
  NamedTensors weights;
  for (size_t i = 0; i < variables_.size(); ++i) {
    weights[network_.variables()[i].name] = variables_[i].detach();
  }
  return weights;
}

NamedTensors Model::OptimizerState() const {
  NamedTensors state;
  for (size_t i = 0; i < slots_.size(); ++i) {
    for (size_t slot = 0; slot < slots_[i].size(); ++slot) {
      state[absl::StrCat(network_.variables()[i].name, ".", optimizer_.slots[slot])] =
          slots_[i][slot];
    }
  }
  return state;
}

absl::Status Model::Restore(const NamedTensors& weights, const NamedTensors& optimizer_state,
                            int64_t updates) {
  ABSL_RETURN_IF_ERROR(CheckSameLayout(Weights(), weights));
  ABSL_RETURN_IF_ERROR(CheckSameLayout(OptimizerState(), optimizer_state));
  DetachFromPasses();
  for (const auto& [name, tensor] : Weights()) tensor.copy_(weights.at(name));
  for (const auto& [name, tensor] : OptimizerState()) tensor.copy_(optimizer_state.at(name));
  updates_ = updates;
  return absl::OkStatus();
}

}  // namespace cleave
