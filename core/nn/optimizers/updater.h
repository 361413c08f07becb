// Applies an optimizer to one model. It holds the optimizer's state by parameter name, the position
// in the learning-rate schedule and, in float16, the gradient scaler.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/nn/optimizers/optimizer.h"

namespace cleave {

// A parameter that has a gradient.
struct Gathered {
  const std::string& name;
  const at::Tensor& weight;
  const at::Tensor& gradient;
  // Whether the optimizer's `shrinkage` applies to it.
  bool shrinks = false;
};

class Updater {
 public:
  // The scaler's settings are those of PyTorch's GradScaler.
  static constexpr double kFirstScale = 65536;
  static constexpr int64_t kStepsToGrow = 2000;

  Updater(Optimizer optimizer, Horizon horizon, bool scales);

  // Updates `parameters` by one step. `norm` is the gradient norm to use for clipping, and
  // `lr_scale` multiplies the learning rate.
  void Step(std::span<const Gathered> parameters, double norm, double lr_scale);

  // A step that changes no weight, because a gradient overflowed. It halves the scale.
  void Skip();

  // The optimizer's state under PyTorch's names ("0.weight.exp_avg", "0.weight.step"), plus the
  // updater's own counters. A parameter has no state until its first update.
  NamedTensors State() const;

  // Like State, but for warm-starting a new run, which has its own Horizon.
  NamedTensors StateToCarry() const;

  // Loads a result of State. INVALID_ARGUMENT: it does not fit `weights`, and nothing changed.
  absl::Status Restore(const NamedTensors& state, const NamedTensors& weights);

  const Optimizer& optimizer() const { return optimizer_; }
  // The learning rate of the next step.
  double learning_rate() const {
    return optimizer_.schedule.Rate(optimizer_.lr, After(steps_), After(horizon_.steps));
  }
  // The factor by which gradients are scaled in the backward pass. 1 without a scaler.
  double scale() const { return scales_ ? scale_ : 1; }

 private:
  struct ParameterState {
    int64_t step = 0;
    std::vector<at::Tensor> slots;
  };

  Elapsed After(int64_t steps) const {
    return {earlier_.steps + steps, earlier_.epochs + steps / horizon_.steps_per_epoch};
  }
  ParameterState FreshState(const at::Tensor& weight) const;

  Optimizer optimizer_;
  Horizon horizon_;
  bool scales_;
  std::map<std::string, ParameterState> parameters_;
  // The steps and epochs of earlier runs, whose epochs may have had other lengths.
  Elapsed earlier_;
  // The steps of this run, including skipped ones.
  int64_t steps_ = 0;
  double scale_ = kFirstScale;
  int64_t steps_at_scale_ = 0;
};

// INVALID_ARGUMENT: `given` does not have exactly the names and shapes of `own`, or one of its
// tensors is not floating-point where the one in `own` is.
absl::Status CheckSameLayout(const NamedTensors& own, const NamedTensors& given);

}  // namespace cleave
