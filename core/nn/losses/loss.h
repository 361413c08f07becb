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

// What a loss takes a model's output to be.
enum class LossInput : uint8_t {
  kLogit,
  kProbability,
  kClassLogits,
  kClassLogProbabilities,
  kValue,
};

// What a loss compares the output with. Labels of any dtype are converted to it. Class indices,
// [N] or [N, 1], will do for all but the first.
enum class LossTarget : uint8_t {
  // A value for each output.
  kValues,
  // From 0 to 1 for each output, or the logarithm of that.
  kShares,
  kLogShares,
  // 1 or -1 for each output. 0 counts as -1.
  kSigns,
  // A class index for each row.
  kClass,
  // That, or a probability for each class.
  kClassOrShares,
  // For each row, its classes and then -1s.
  kClassList,
};

struct LossValue {
  // Over the rows, whatever the reduction.
  double mean;
  // Of the total, for the output.
  at::Tensor gradient;
};

struct Loss {
  // The scalar that training minimizes. INVALID_ARGUMENT: the labels do not suit the output.
  // With [N] `weights`, it is the mean or the sum of Rows, each times its weight.
  absl::StatusOr<at::Tensor> Total(const at::Tensor& output, const at::Tensor& labels,
                                   const at::Tensor& weights = {}) const;

  // The [N] losses of the rows: PyTorch's unreduced ones, averaged or added within each row.
  absl::StatusOr<at::Tensor> Rows(const at::Tensor& output, const at::Tensor& labels) const;

  // The mean of a row, and with `differentiate` the gradient too. Arguments are as for Total.
  // OUT_OF_RANGE: it is not finite.
  absl::StatusOr<LossValue> Evaluate(const at::Tensor& output, const at::Tensor& labels,
                                     const at::Tensor& weights, bool differentiate) const;

  LossInput input;
  LossTarget target;
  // `reduction` is an at::Reduction.
  std::function<at::Tensor(const at::Tensor& output, const at::Tensor& target, int64_t reduction)>
      compute;
  // The length of its list of class weights; 0 if it has none.
  int64_t weighted_classes = 0;
  // A label that counts for nothing.
  std::optional<int64_t> ignored_class;
  // Makes an `input` of an output that is not one as it stands, such as a logarithm of a count.
  std::function<at::Tensor(const at::Tensor&)> link;
  // The same as `compute`, but faster, if its arguments allow that.
  DirectLoss direct = nullptr;
  // mean, sum or batchmean.
  std::string reduction;
  std::string name;
  Json dict;
};

// `place` starts every error.
absl::StatusOr<Loss> ParseLoss(const Json& dict, const std::string& place);

std::vector<Usage> LossUsages();

}  // namespace cleave
