// Losses, from dicts such as {loss_fn: MSELoss}. Names, arguments and defaults are PyTorch's.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/tensor/tensor.h"

namespace cleave {

// What a loss takes a model's output to be.
enum class LossInput : uint8_t {
  kLogit,
  kProbability,
  kClassLogits,
  kClassLogProbabilities,
  kValue,
};

struct Loss {
  LossInput input;
  // Gives a scalar. The output is [N, K]. The labels are [N], of any dtype: class indices, or
  // values.
  std::function<at::Tensor(const at::Tensor& output, const at::Tensor& labels)> compute;
  // The length of its list of class weights; 0 if it has none.
  int64_t weighted_classes = 0;
  // Whether it adds up the rows' losses, where the default takes their mean.
  bool sums = false;
  std::string name;
  Json dict;
};

// `place` starts every error.
absl::StatusOr<Loss> ParseLoss(const Json& dict, std::string place);

}  // namespace cleave
