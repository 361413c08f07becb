// Update rules, from dicts such as {optimizer: Adam, lr: 0.01}. Names, arguments and defaults are
// PyTorch's. A rule has no state of its own: Model keeps that, by parameter name.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/tensor/tensor.h"

namespace cleave {

struct ParameterUpdate {
  // Changed in place, as are the slots.
  const at::Tensor& weight;
  const at::Tensor& gradient;
  std::span<const at::Tensor> slots;
  // From 1.
  int64_t step;
};

struct Optimizer {
  // The names of the tensors kept for each parameter. They have its shape, and start at zero.
  std::vector<std::string> slots;
  std::function<void(const ParameterUpdate&)> update;
  Json dict;
};

// A null `dict` means SGD at 0.01. `place` starts every error.
absl::StatusOr<Optimizer> ParseOptimizer(const Json& dict, std::string place);

}  // namespace cleave
