// A network with its weights, its optimizer's state and, for a top model, its loss.
// Used by one thread at a time. Tensors have the batch first.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"

#include "core/nn/loss.h"
#include "core/nn/network.h"
#include "core/nn/optimizer.h"

namespace cleave {

class Model;

// A forward pass that can go backward once. Several can be alive at once, and each stays valid
// after an update, with the weights that it ran with.
class Pass {
 public:
  Pass(Pass&&) = default;
  Pass& operator=(Pass&&) = default;

  at::Tensor output() const { return output_.detach(); }

  // Adds the weights' gradients to those that the next Model::Update applies. Returns the input's
  // gradient if Forward was asked for it, else an undefined tensor.
  at::Tensor Backward(const at::Tensor& output_gradient) &&;

 private:
  friend class Model;
  using Gradients = std::vector<at::Tensor>;

  Pass() = default;

  at::Tensor input_;
  at::Tensor output_;
  std::vector<at::Tensor> variables_;
  std::shared_ptr<Gradients> gradients_;
};

enum class InputGradient : uint8_t { kSkip, kCompute };

class Model {
 public:
  struct Step {
    // The mean over the rows, whatever the loss's reduction.
    double loss;
    at::Tensor input_gradient;
  };

  // Draws the initial weights from `key`. Without a loss, it is trained by the errors it is sent.
  Model(Network network, Optimizer optimizer, std::optional<Loss> loss, const Key& key);
  Model(Model&&) = default;
  Model& operator=(Model&&) = default;

  // A pass in training mode. Dropout draws from `key`.
  Pass Forward(const at::Tensor& x, const Key& key, InputGradient wanted = InputGradient::kSkip);

  // Applies the gradients gathered since the last update, and clears them.
  void Update();

  // Forward, loss, backward and update. OUT_OF_RANGE: the loss is not finite, and no weight moved.
  absl::StatusOr<Step> TrainStep(const at::Tensor& x, const at::Tensor& labels, const Key& key);

  // The output in eval mode.
  at::Tensor Predict(const at::Tensor& x) const;

  // The mean loss of a row, given what Predict returned.
  absl::StatusOr<double> MeanLoss(const at::Tensor& output, const at::Tensor& labels) const;

  // Parameters and buffers under PyTorch's names ("0.weight"), and the optimizer's state under
  // those names and its own ("0.weight.exp_avg"). They share memory with the model.
  NamedTensors Weights() const;
  NamedTensors OptimizerState() const;

  // Copies in what those two gave. INVALID_ARGUMENT: the names, shapes or dtypes are not this
  // model's, and nothing changed.
  absl::Status Restore(const NamedTensors& weights, const NamedTensors& optimizer_state,
                       int64_t updates);

  const Network& network() const { return network_; }
  const Optimizer& optimizer() const { return optimizer_; }
  const std::optional<Loss>& loss() const { return loss_; }
  int64_t updates() const { return updates_; }

 private:
  // The loss as a scalar tensor, and as the mean of a row.
  absl::StatusOr<std::pair<at::Tensor, double>> ComputeLoss(const at::Tensor& output,
                                                            const at::Tensor& labels) const;
  void DetachFromPasses();

  Network network_;
  Optimizer optimizer_;
  std::optional<Loss> loss_;
  // These three run parallel to network_.variables(). Each live pass shares `gradients_`.
  std::vector<at::Tensor> variables_;
  std::vector<std::vector<at::Tensor>> slots_;
  std::shared_ptr<Pass::Gradients> gradients_;
  int64_t updates_ = 0;
};

}  // namespace cleave
