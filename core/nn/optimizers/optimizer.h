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
  // One float64 on the CPU, where others are like the parameter.
  bool scalar = false;
};

struct ParameterUpdate {
  // Changed in place, as are the slots.
  const at::Tensor& weight;
  const at::Tensor& gradient;
  std::span<const at::Tensor> slots;
  // This parameter's, from 1.
  int64_t step;
  // After the schedule.
  double lr;
};

struct Optimizer {
  std::vector<Slot> slots;
  std::function<void(const ParameterUpdate&)> update;
  double lr = 0;
  // Whether the size of its steps is apart from that of the gradients, as Adam's is.
  bool adaptive = false;
  LrSchedule schedule;
  std::optional<double> clip_norm;
  std::optional<double> clip_value;
  Json dict;
  // Equal for dicts that differ only in form, in order or by defaults that are spelled out.
  Json settings;
};

// A null `dict` means SGD at 0.01. `place` starts every error.
absl::StatusOr<Optimizer> ParseOptimizer(const Json& dict, const std::string& place);

std::vector<Usage> OptimizerUsages();

}  // namespace cleave
