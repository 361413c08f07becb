#include "core/nn/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ATen/ops/cat.h"
#include "c10/core/GradMode.h"

#include "core/base/status.h"

namespace cleave {
namespace {

absl::Status NoLoss() {
  return Refused("This model has no loss. Train it with Forward and Backward.");
}

absl::Status CheckBuildable(const ModelDefinition& definition, const Network& network,
                            const Optimizer& optimizer) {
  const Spec& output = network.output();
  if (network.root().Parameters() == kUnknown) {
    return Invalid(definition.place, ": the sizes of its weights depend on one that the input ",
                   SpecText(network.input()), " leaves open. Give that size.");
  }
  if (!definition.loss.is_null() &&
      (!output.items.empty() || output.shape[0] != kBatch || AxisOf(kSteps, output.shape) ||
       !c10::isFloatingType(output.dtype))) {
    return Invalid(definition.place, ": a loss needs one tensor of floats, with the batch first ",
                   "and no steps, but the network gives ", SpecText(output), ".");
  }
  if (definition.horizon.steps_per_epoch < 1) return Invalid("an epoch needs at least one step.");
  if (optimizer.schedule.needs_horizon && definition.horizon.steps < 0) {
    return Invalid("optimizer.schedule: T_max is missing. Give it, or the model's horizon.");
  }
  return absl::OkStatus();
}

double SquaredNorm(std::span<const Gathered> parameters) {
  double sum = 0;
  for (const Gathered& own : parameters) sum += std::pow(own.gradient.norm().item<double>(), 2);
  return sum;
}

// Marks the matrices that the input of `layer` meets first. `first` is the index of the layer's
// first variable. Returns whether there are any.
bool MarkFirstMatrices(const Layer& layer, size_t first, std::vector<bool>& marks) {
  bool found = false;
  for (size_t i = 0; layer.children.empty() && i < layer.variables.size(); ++i) {
    if (layer.variables[i].shape.size() >= 2) marks[first + i] = found = true;
  }
  for (const Layer& child : layer.children) {
    if (found && layer.join.empty()) break;
    found |= MarkFirstMatrices(child, first, marks);
    first += child.variables.size();
  }
  return found;
}

}  // namespace

Model::Model(ModelDefinition definition, Network network, Optimizer optimizer,
             std::optional<Loss> loss, c10::Device device)
    : definition_(std::move(definition)),
      network_(std::move(network)),
      updater_(std::move(optimizer), definition_.horizon, definition_.precision.scales()),
      loss_(std::move(loss)),
      device_(device),
      shrinks_(network_.variables().size()),
      sums_(std::make_shared<GradientSums>()) {
  if (device.is_cpu() && definition_.precision.computed == at::kFloat) {
    chain_ = DenseChain::Of(network_);
  }
  if (!loss_) MarkFirstMatrices(network_.root(), 0, shrinks_);
  ClearGradients();
}

absl::StatusOr<Model> Model::Create(ModelDefinition definition, const Key& key,
                                    c10::Device device) {
  return Guard([&]() -> absl::StatusOr<Model> {
    const c10::ScalarType dtype = definition.precision.stored;
    ABSL_ASSIGN_OR_RETURN(Network network, definition.Plan());
    ABSL_ASSIGN_OR_RETURN(Optimizer optimizer, ParseOptimizer(definition.optimizer, "optimizer"));
    std::optional<Loss> loss;
    if (!definition.loss.is_null()) {
      ABSL_ASSIGN_OR_RETURN(loss, ParseLoss(definition.loss, "loss"));
    }
    ABSL_RETURN_IF_ERROR(CheckBuildable(definition, network, optimizer));
    Model model(std::move(definition), std::move(network), std::move(optimizer), std::move(loss),
                device);

    const DeviceScope drawn_here(c10::kCPU);
    for (const VariableSpec& spec : model.network_.variables()) {
      ABSL_ASSIGN_OR_RETURN(at::Tensor value,
                            At(absl::StrCat(model.definition_.place, ".", spec.name),
                               spec.initialize(key.Fold(spec.name), spec.shape)));
      if (value.is_floating_point()) value = value.to(spec.whole ? at::kLong : dtype);
      model.variables_.emplace_back(value.to(device), spec.role == VariableSpec::Role::kParameter);
    }
    return model;
  });
}

absl::StatusOr<Value> Model::Run(const Value& x, const Key* key) const {
  return Guard([&]() -> absl::StatusOr<Value> {
    ABSL_ASSIGN_OR_RETURN(Value input, Conform(x, network_.input(), device_));
    std::vector<at::Tensor> values(variables_.size());
    std::ranges::transform(variables_, values.begin(), &Variable::value);
    const PrecisionScope precision(definition_.precision, device_.type());
    ABSL_ASSIGN_OR_RETURN(Value y, network_.root().Run(std::move(input), values, key));

    const std::vector<const Spec*> specs = Leaves(network_.output());
    auto spec = specs.begin();
    for (Value* leaf : Leaves(y)) {
      leaf->tensor = leaf->tensor.to((*spec)->dtype);
      if (leaf->lengths.defined()) ZeroPadding((*spec)->shape, *leaf);
      ++spec;
    }
    return y;
  });
}

absl::StatusOr<Pass> Model::Record(const Value& x, const Key* key, InputGradient wanted,
                                   std::shared_ptr<GradientSums> sums,
                                   const RampInput& numbers) const {
  const bool computed = wanted != InputGradient::kSkip;
  if (chain_ && chain_->Takes(x, numbers)) {
    return Guard([&] {
      return chain_->Run(x.tensor, variables_, key, computed, std::move(sums), numbers,
                         wanted == InputGradient::kComputeFirst);
    });
  }
  const c10::AutoGradMode record(sums || computed);
  Value input = x;
  for (Value* leaf : Leaves(input)) {
    if (!leaf->tensor.defined()) continue;
    leaf->tensor =
        leaf->tensor.detach().requires_grad_(computed && leaf->tensor.is_floating_point());
  }
  std::vector<at::Tensor> learning;
  if (sums) std::ranges::transform(variables_, std::back_inserter(learning), &Variable::value);
  Value whole = input;
  if (numbers.ramps) {
    const at::Tensor encoded = numbers.ramps->Expand(numbers.positions).to(input.tensor.options());
    whole.tensor = at::cat({input.tensor, encoded}, 1);
  }
  ABSL_ASSIGN_OR_RETURN(Value output, Run(whole, key));
  return Pass::Recorded(std::move(input), std::move(learning), std::move(output),
                        sums ? std::move(sums) : std::make_shared<GradientSums>());
}

absl::StatusOr<Pass> Model::Forward(const Value& x, const Key& key, InputGradient wanted,
                                    const RampInput& numbers) {
  return Record(x, mode_ == Mode::kTrain ? &key : nullptr, wanted, sums_, numbers);
}

absl::StatusOr<Model::Step> Model::GoBackFromLoss(Pass pass, const at::Tensor& labels,
                                                  const at::Tensor& weights) const {
  if (!loss_) return NoLoss();
  ABSL_ASSIGN_OR_RETURN(const LossValue loss,
                        loss_->Evaluate(pass.output().tensor, labels, weights, true));
  ABSL_ASSIGN_OR_RETURN(Value input_gradient, std::move(pass).Backward({loss.gradient}));
  return Step{loss.mean, std::move(input_gradient)};
}

absl::StatusOr<Model::Step> Model::Backpropagate(const Value& x, const at::Tensor& labels,
                                                 const Key& key, const at::Tensor& weights) {
  if (!loss_) return NoLoss();
  ABSL_ASSIGN_OR_RETURN(Pass pass, Forward(x, key, InputGradient::kCompute));
  return GoBackFromLoss(std::move(pass), labels, weights);
}

std::vector<Gathered> Model::GatheredParameters() const {
  sums_->Complete();
  std::vector<Gathered> parameters;
  parameters.reserve(sums_->by_variable.size());
  for (size_t i = 0; i < sums_->by_variable.size(); ++i) {
    if (const at::Tensor& gradient = sums_->by_variable[i]; gradient.defined()) {
      parameters.push_back(
          {network_.variables()[i].name, variables_[i].value(), gradient, shrinks_[i]});
    }
  }
  return parameters;
}

NamedTensors Model::gradients() const {
  NamedTensors gradients;
  for (const Gathered& own : GatheredParameters()) gradients[own.name] = own.gradient;
  return gradients;
}

void Model::SetGradients(const NamedTensors& gradients) {
  for (size_t i = 0; i < sums_->by_variable.size(); ++i) {
    at::Tensor& sum = sums_->by_variable[i];
    if (sum.defined()) sum = gradients.at(network_.variables()[i].name);
  }
}

void Model::ClearGradients() {
  *sums_ = {};
  if (definition_.precision.scales()) sums_->scale = updater_.scale();
}

double Model::ClippedSquaredNorm(std::span<Model* const> models) {
  double squared_norm = 0;
  for (const Model* model : models) {
    if (model->updater_.optimizer().clip_norm)
      squared_norm += SquaredNorm(model->GatheredParameters());
  }
  return squared_norm;
}

void Model::UpdateTogether(std::span<Model* const> models, double lr_scale,
                           double other_squared_norm) {
  if (std::ranges::any_of(models, &Model::overflowed)) {
    for (Model* model : models) model->SkipUpdate();
    return;
  }
  const double squared_norm = other_squared_norm + ClippedSquaredNorm(models);
  for (Model* model : models) {
    // Live passes keep the tensors that they ran with.
    for (Variable& variable : model->variables_) {
      if (model->sums_.use_count() > 1) variable = Variable(variable.value(), variable.trainable());
    }
    model->updater_.Step(model->GatheredParameters(), std::sqrt(squared_norm), lr_scale);
    model->ClearGradients();
  }
}

void Model::SkipUpdate() {
  updater_.Skip();
  ClearGradients();
}

absl::StatusOr<Model::Step> Model::TrainStep(const Value& x, const at::Tensor& labels,
                                             const Key& key) {
  ABSL_ASSIGN_OR_RETURN(Step step, Backpropagate(x, labels, key));
  Update();
  loss_history_.push_back(step.loss);
  return step;
}

absl::StatusOr<Value> Model::Predict(const Value& x, const RampInput& numbers) const {
  ABSL_ASSIGN_OR_RETURN(const Pass pass,
                        Record(x, nullptr, InputGradient::kSkip, nullptr, numbers));
  return pass.output();
}

absl::StatusOr<at::Tensor> Model::RowLosses(const Value& x, const at::Tensor& labels) const {
  if (!loss_) return NoLoss();
  ABSL_ASSIGN_OR_RETURN(const Value output, Predict(x));
  return Guard([&] { return loss_->Rows(output.tensor, labels); });
}

absl::StatusOr<Value> Model::InputGradients(const Value& x, const at::Tensor& labels) const {
  ABSL_ASSIGN_OR_RETURN(Pass pass, Record(x, nullptr, InputGradient::kCompute, nullptr));
  ABSL_ASSIGN_OR_RETURN(Step step, GoBackFromLoss(std::move(pass), labels, {}));
  return std::move(step.input_gradient);
}

absl::StatusOr<double> Model::MeanLoss(const at::Tensor& output, const at::Tensor& labels,
                                       const at::Tensor& weights) const {
  if (!loss_) return NoLoss();
  ABSL_ASSIGN_OR_RETURN(const LossValue loss, loss_->Evaluate(output, labels, weights, false));
  return loss.mean;
}

NamedTensors Model::Weights() const {
  NamedTensors weights;
  for (size_t i = 0; i < variables_.size(); ++i) {
    weights[network_.variables()[i].name] = variables_[i].value().detach();
  }
  return weights;
}

NamedTensors Model::Parameters() const {
  NamedTensors parameters = Weights();
  for (const VariableSpec& spec : network_.variables()) {
    if (spec.role == VariableSpec::Role::kBuffer) parameters.erase(spec.name);
  }
  return parameters;
}

ModelState Model::State() const {
  ModelState state = {Weights(), updater_.State()};
  for (const ExtraState& extra : network_.root().extra_state)
    state.extra[extra.name] = extra.save();
  return state;
}

absl::Status Model::Restore(const ModelState& state) {
  ABSL_RETURN_IF_ERROR(CheckSameLayout(Weights(), state.weights));
  Updater updater(updater_.optimizer(), definition_.horizon, definition_.precision.scales());
  if (!state.optimizer.empty())
    ABSL_RETURN_IF_ERROR(updater.Restore(state.optimizer, Parameters()));
  for (const ExtraState& extra : network_.root().extra_state) {
    const auto found = state.extra.find(extra.name);
    if (found == state.extra.end()) continue;
    ABSL_RETURN_IF_ERROR(At(extra.name, Guard([&] { return extra.load(found->second); })));
  }
  for (size_t i = 0; i < variables_.size(); ++i) {
    ABSL_RETURN_IF_ERROR(variables_[i].Assign(state.weights.at(network_.variables()[i].name)));
  }
  updater_ = std::move(updater);
  ClearGradients();
  return absl::OkStatus();
}

Variable* Model::FindParameter(std::string_view name) {
  const std::vector<VariableSpec>& specs = network_.variables();
  const auto found = std::ranges::find(specs, name, &VariableSpec::name);
  if (found == specs.end() || found->role == VariableSpec::Role::kBuffer) return nullptr;
  return &variables_[found - specs.begin()];
}

}  // namespace cleave
