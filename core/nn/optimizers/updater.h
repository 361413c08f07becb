// An optimizer at work on one model: its state by parameter name, how far its schedule has come
// and, in float16, the gradient scaler.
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
};

class Updater {
 public:
  // The scaler's settings are those of PyTorch's GradScaler.
  static constexpr double kFirstScale = 65536;
  static constexpr int64_t kStepsToGrow = 2000;

  Updater(Optimizer optimizer, Horizon horizon, bool scales);

  // One step of these parameters. `norm` is the one that clipping goes by, and `lr_scale`
  // multiplies the learning rate.
  void Step(std::span<const Gathered> parameters, double norm, double lr_scale);

  // A step that changes no weight, because a gradient overflowed. It halves the scale.
  void Skip();

  // Under the names of the parameters and PyTorch's for the state ("0.weight.exp_avg",
  // "0.weight.step"), and its own counters. A parameter has none until its first update.
  NamedTensors State() const;

  // The same for a new run, with a horizon of its own, that starts where this one stands.
  NamedTensors StateToCarry() const;

  // Copies in what State gave. INVALID_ARGUMENT: it does not fit `weights`, and nothing changed.
  absl::Status Restore(const NamedTensors& state, const NamedTensors& weights);

  const Optimizer& optimizer() const { return optimizer_; }
  // That of the next step.
  double learning_rate() const {
    return optimizer_.schedule.Rate(optimizer_.lr, After(steps_), After(horizon_.steps));
  }
  // What gradients are multiplied by on their way back. 1 without a scaler.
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
  // Of the runs before this one, whose epochs may have had other lengths.
  Elapsed earlier_;
  // Of this run, skipped ones included.
  int64_t steps_ = 0;
  double scale_ = kFirstScale;
  int64_t steps_at_scale_ = 0;
};

// INVALID_ARGUMENT: `given` does not have exactly the names and shapes of `own`, with
// floating-point values where those have them.
absl::Status CheckSameLayout(const NamedTensors& own, const NamedTensors& given);

}  // namespace cleave
