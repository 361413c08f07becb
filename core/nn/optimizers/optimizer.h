// Update rules, from dicts such as {optimizer: Adam, lr: 0.01}. Names, arguments and defaults are
// PyTorch's. A rule has no state of its own: Updater keeps that, by parameter name.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/nn/optimizers/lr_schedule.h"
#include "core/tensor/tensor.h"

namespace cleave {

// A tensor that a rule keeps for each parameter. It starts at zero.
struct Slot {
  std::string name;
  // If true, the slot is one float64 on the CPU. Otherwise it is a tensor like the parameter.
  bool scalar = false;
};

struct ParameterUpdate {
  // Changed in place, as are the slots.
  const at::Tensor& weight;
  const at::Tensor& gradient;
  std::span<const at::Tensor> slots;
  // The number of this update for this parameter, counted from 1.
  int64_t step;
  // The learning rate, with the schedule applied.
  double lr;
};

struct Optimizer {
  std::vector<Slot> slots;
  std::function<void(const ParameterUpdate&)> update;
  double lr = 0;
  // Whether the step size is independent of the scale of the gradients, as in Adam.
  bool adaptive = false;
  LrSchedule schedule;
  std::optional<double> clip_norm;
  std::optional<double> clip_value;
  Json dict;
  // Equal for dicts that differ only in form, in order or by defaults that are spelled out.
  Json settings;
  // The strength of the L1 penalty on the first matrices of a bottom model.
  double shrinkage = 0;
};

// A null `dict` means SGD at 0.01. `place` starts every error message.
absl::StatusOr<Optimizer> ParseOptimizer(const Json& dict, const std::string& place);

std::vector<Usage> OptimizerUsages();

}  // namespace cleave
