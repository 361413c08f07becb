// Losses, from dicts such as {loss_fn: MSELoss}. Names, arguments and defaults are PyTorch's.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/nn/losses/direct_losses.h"
#include "core/nn/usage.h"
#include "core/tensor/tensor.h"

namespace cleave {

// How a loss interprets a model's output.
enum class LossInput : uint8_t {
  kLogit,
  kProbability,
  kClassLogits,
  kClassLogProbabilities,
  kValue,
};

// What a loss compares the output with. Labels of any dtype are converted to this form. Class
// indices, [N] or [N, 1], are accepted for every form but kValues.
enum class LossTarget : uint8_t {
  // A value for each output.
  kValues,
  // A value from 0 to 1 for each output, or its logarithm.
  kShares,
  kLogShares,
  // 1 or -1 for each output. 0 counts as -1.
  kSigns,
  // A class index for each row.
  kClass,
  // A class index for each row, or a probability for each class.
  kClassOrShares,
  // For each row, its classes and then -1s.
  kClassList,
};

struct LossValue {
  // The mean loss of a row, whatever the reduction.
  double mean;
  // The gradient of Loss::Total with respect to the output.
  at::Tensor gradient;
};

struct Loss {
  // The scalar that training minimizes. INVALID_ARGUMENT: the labels do not suit the output.
  // With [N] `weights`, it is the mean or the sum of Rows, each times its weight.
  absl::StatusOr<at::Tensor> Total(const at::Tensor& output, const at::Tensor& labels,
                                   const at::Tensor& weights = {}) const;

  // The [N] losses of the rows: PyTorch's unreduced ones, averaged or added within each row.
  absl::StatusOr<at::Tensor> Rows(const at::Tensor& output, const at::Tensor& labels) const;

  // The mean loss of a row and, with `differentiate`, the gradient. Arguments are as for Total.
  // OUT_OF_RANGE: the loss is not finite.
  absl::StatusOr<LossValue> Evaluate(const at::Tensor& output, const at::Tensor& labels,
                                     const at::Tensor& weights, bool differentiate) const;

  LossInput input;
  LossTarget target;
  // `reduction` is an at::Reduction.
  std::function<at::Tensor(const at::Tensor& output, const at::Tensor& target, int64_t reduction)>
      compute;
  // The length of its list of class weights; 0 if it has none.
  int64_t weighted_classes = 0;
  // A class that the loss ignores.
  std::optional<int64_t> ignored_class;
  // If set, converts the model's output to the form that `input` names, such as a log-count to a
  // count.
  std::function<at::Tensor(const at::Tensor&)> link;
  // A faster equivalent of `compute`. Null unless the loss's arguments allow one.
  DirectLoss direct = nullptr;
  // mean, sum or batchmean.
  std::string reduction;
  std::string name;
  Json dict;
};

// `place` is the dict's location in the job, and starts every error message.
absl::StatusOr<Loss> ParseLoss(const Json& dict, const std::string& place);

std::vector<Usage> LossUsages();

}  // namespace cleave
