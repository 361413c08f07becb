// A network with its weights, its optimizer's state and, for a top model, its loss.
// Used by one thread at a time. Inputs may be on any device; results are on the model's own.
//
//   ABSL_ASSIGN_OR_RETURN(Model model,
//                         Model::Create({layers, {{kBatch, 10}}, optimizer, loss}, Key(7)));
//   ABSL_ASSIGN_OR_RETURN(Model::Step step, model.TrainStep({x}, labels, Key(7, 1)));
//
// INVALID_ARGUMENT, from any call with an input: the input does not fit the network, or the labels
// do not fit the loss.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/nn/dense_chain.h"
#include "core/nn/losses/loss.h"
#include "core/nn/network.h"
#include "core/nn/optimizers/updater.h"
#include "core/nn/pass.h"
#include "core/nn/precision.h"
#include "core/tensor/device.h"
#include "core/tensor/variable.h"

namespace cleave {

struct ModelDefinition {
  Json layers;
  Spec input;
  // Null: SGD at 0.01.
  Json optimizer;
  // Null: a bottom model, which is trained by the gradients that it receives.
  Json loss;
  Precision precision = kFloat32;
  Horizon horizon;
  // The name of the list of layers in error messages.
  std::string place = "layers";

  absl::StatusOr<Network> Plan() const {
    return Network::Plan(layers, input, place, precision.stored);
  }
};

// Everything that a model has learnt.
struct ModelState {
  // Parameters and buffers, under PyTorch's names: "0.weight".
  NamedTensors weights;
  // The result of Updater::State. If empty, the optimizer starts afresh.
  NamedTensors optimizer;
  // What wrapped modules' serializers wrote, by layer.
  std::map<std::string, std::string> extra;
};

enum class Mode : uint8_t { kTrain, kEval };
enum class InputGradient : uint8_t {
  kSkip,
  kCompute,
  // As kCompute, but Backward may postpone the weights' gradients until the update, to return
  // sooner. The pass's input and gradient must not change until then.
  kComputeFirst,
};

class Model {
 public:
  struct Step {
    // The mean over the rows, whatever the loss's reduction.
    double loss;
    Value input_gradient;
  };

  // Draws the initial weights from `key`. INVALID_ARGUMENT: a dict is wrong, or a size is unknown.
  static absl::StatusOr<Model> Create(ModelDefinition definition, const Key& key,
                                      c10::Device device = CurrentDevice());
  Model(Model&&) = default;
  Model& operator=(Model&&) = default;

  // A pass in the current mode. Dropout draws from `key`. Here and in Predict, the network's input
  // is `x` followed by the encoding of any `numbers`.
  absl::StatusOr<Pass> Forward(const Value& x, const Key& key,
                               InputGradient wanted = InputGradient::kSkip,
                               const RampInput& numbers = {});

  // Runs the forward pass, the loss and the backward pass, and accumulates the gradients.
  // OUT_OF_RANGE: the loss is not finite, and no gradient was accumulated.
  // FAILED_PRECONDITION, from every method that takes labels: the model has no loss.
  // `weights`, here and in MeanLoss, are as in Loss::Total.
  absl::StatusOr<Step> Backpropagate(const Value& x, const at::Tensor& labels, const Key& key,
                                     const at::Tensor& weights = {});

  // Applies the gradients accumulated since the last update, and clears them. Skips the update if
  // overflowed().
  void Update() { UpdateTogether(std::array{this}); }

  // Updates several models as one: their gradients are clipped by a joint norm, and either all skip
  // the update or none does. `lr_scale` multiplies the learning rate of this update.
  // `other_squared_norm` is the ClippedSquaredNorm of any further ones, which are elsewhere.
  static void UpdateTogether(std::span<Model* const> models, double lr_scale = 1,
                             double other_squared_norm = 0);
  // Of the accumulated gradients of those models that clip by norm.
  static double ClippedSquaredNorm(std::span<Model* const> models);

  // Drops the accumulated gradients and lowers the gradient scale, after an overflow in this model
  // or in another.
  void SkipUpdate();

  // Backpropagate and Update. Adds the loss to the history.
  absl::StatusOr<Step> TrainStep(const Value& x, const at::Tensor& labels, const Key& key);

  // These three run in eval mode, whatever the current mode, and do not change the model.
  absl::StatusOr<Value> Predict(const Value& x, const RampInput& numbers = {}) const;
  absl::StatusOr<at::Tensor> RowLosses(const Value& x, const at::Tensor& labels) const;
  absl::StatusOr<Value> InputGradients(const Value& x, const at::Tensor& labels) const;

  // The mean loss of a row, given what Predict returned.
  absl::StatusOr<double> MeanLoss(const at::Tensor& output, const at::Tensor& labels,
                                  const at::Tensor& weights = {}) const;

  // The tensors share memory with the model. Parameters leaves out the buffers.
  NamedTensors Weights() const;
  NamedTensors Parameters() const;
  ModelState State() const;

  // Copies in a state, converted to this model's dtype and device. INVALID_ARGUMENT: its names or
  // shapes are not this model's, and no weight changed.
  absl::Status Restore(const ModelState& state);

  // For assigning, freezing or unfreezing a parameter. Null if none has that name.
  Variable* FindParameter(std::string_view name);

  Mode mode() const { return mode_; }
  void set_mode(Mode mode) { mode_ = mode; }

  NamedTensors gradients() const;
  // Replaces them. `gradients` has the same names, shapes, dtypes and device.
  void SetGradients(const NamedTensors& gradients);
  // In float16: whether a gradient accumulated since the last update is not finite.
  bool overflowed() const { return sums_->overflowed; }
  const std::vector<double>& loss_history() const { return loss_history_; }

  const ModelDefinition& definition() const { return definition_; }
  const Network& network() const { return network_; }
  // In the order of network().variables().
  const std::vector<Variable>& variables() const { return variables_; }
  const Updater& updater() const { return updater_; }
  const std::optional<Loss>& loss() const { return loss_; }
  c10::Device device() const { return device_; }
  // Whether it runs without autograd, as a DenseChain, on inputs that need no conversion.
  bool fused() const { return chain_ != nullptr; }

 private:
  Model(ModelDefinition definition, Network network, Optimizer optimizer, std::optional<Loss> loss,
        c10::Device device);

  // `key` is null in eval mode.
  absl::StatusOr<Value> Run(const Value& x, const Key* key) const;
  // Run, keeping what the backward pass needs. `sums` is null if the weights need no gradients.
  absl::StatusOr<Pass> Record(const Value& x, const Key* key, InputGradient wanted,
                              std::shared_ptr<GradientSums> sums,
                              const RampInput& numbers = {}) const;
  absl::StatusOr<Step> GoBackFromLoss(Pass pass, const at::Tensor& labels,
                                      const at::Tensor& weights) const;
  std::vector<Gathered> GatheredParameters() const;
  void ClearGradients();

  ModelDefinition definition_;
  Network network_;
  Updater updater_;
  std::optional<Loss> loss_;
  c10::Device device_;
  std::shared_ptr<const DenseChain> chain_;
  // For each variable, whether the optimizer's `shrinkage` applies to it.
  std::vector<bool> shrinks_;
  Mode mode_ = Mode::kTrain;
  std::vector<Variable> variables_;
  // Shared with every live Pass.
  std::shared_ptr<GradientSums> sums_;
  std::vector<double> loss_history_;
};

}  // namespace cleave
