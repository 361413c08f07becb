#include "core/nn/loss.h"

#include <limits>
#include <utility>
#include <vector>

#include "ATen/core/Reduction.h"
#include "ATen/ops/binary_cross_entropy.h"
#include "ATen/ops/binary_cross_entropy_with_logits.h"
#include "ATen/ops/cross_entropy_loss.h"
#include "ATen/ops/huber_loss.h"
#include "ATen/ops/l1_loss.h"
#include "ATen/ops/mse_loss.h"
#include "ATen/ops/nll_loss.h"
#include "ATen/ops/smooth_l1_loss.h"
#include "ATen/ops/tensor.h"

#include "core/base/fields.h"
#include "core/base/status.h"

namespace cleave {
namespace {

// A loss of each output against the label in its place. Reshaping the labels matters: [N, 1]
// against [N] would broadcast without an error.
template <typename Function>
Loss ElementLoss(LossInput input, const Function& function) {
  return {input, [function](const at::Tensor& output, const at::Tensor& labels) {
            return function(output, labels.to(output.options()).reshape(output.sizes()));
          }};
}

// A loss of a row's outputs against its class index, with optional class weights.
template <typename Function>
Loss ClassLoss(Fields& args, LossInput input, const Function& function) {
  const std::vector<double> weights = args.Numbers("weight", {.min = 0});
  return {input,
          [=](const at::Tensor& output, const at::Tensor& labels) {
            const at::Tensor weight =
                weights.empty() ? at::Tensor() : at::tensor(weights, output.options());
            return function(output, labels.to(output.device(), at::kLong), weight);
          },
          std::ssize(weights)};
}

Loss MakeBceWithLogits(Fields& args, int64_t reduction) {
  const std::vector<double> weights = args.Numbers("pos_weight", {.min = 0});
  if (weights.size() > 1) args.Fail("pos_weight", "expected one number, for the positive class.");
  return ElementLoss(LossInput::kLogit, [=](const at::Tensor& x, const at::Tensor& y) {
    const at::Tensor weight = weights.empty() ? at::Tensor() : at::tensor(weights, x.options());
    return at::binary_cross_entropy_with_logits(x, y, {}, weight, reduction);
  });
}

Loss MakeBce(Fields&, int64_t reduction) {
  return ElementLoss(LossInput::kProbability, [=](const at::Tensor& x, const at::Tensor& y) {
    return at::binary_cross_entropy(x, y, {}, reduction);
  });
}

Loss MakeCrossEntropy(Fields& args, int64_t reduction) {
  const double smoothing = args.Number("label_smoothing", {0, 1}, 0);
  const int64_t ignored = args.Int("ignore_index", {}, -100);
  return ClassLoss(args, LossInput::kClassLogits,
                   [=](const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight) {
                     return at::cross_entropy_loss(x, y, weight, reduction, ignored, smoothing);
                   });
}

Loss MakeNll(Fields& args, int64_t reduction) {
  const int64_t ignored = args.Int("ignore_index", {}, -100);
  return ClassLoss(args, LossInput::kClassLogProbabilities,
                   [=](const at::Tensor& x, const at::Tensor& y, const at::Tensor& weight) {
                     return at::nll_loss(x, y, weight, reduction, ignored);
                   });
}

Loss MakeMse(Fields&, int64_t reduction) {
  return ElementLoss(LossInput::kValue, [=](const at::Tensor& x, const at::Tensor& y) {
    return at::mse_loss(x, y, reduction);
  });
}

Loss MakeL1(Fields&, int64_t reduction) {
  return ElementLoss(LossInput::kValue, [=](const at::Tensor& x, const at::Tensor& y) {
    return at::l1_loss(x, y, reduction);
  });
}

Loss MakeSmoothL1(Fields& args, int64_t reduction) {
  const double beta = args.Number("beta", {.min = 0}, 1);
  return ElementLoss(LossInput::kValue, [=](const at::Tensor& x, const at::Tensor& y) {
    return at::smooth_l1_loss(x, y, reduction, beta);
  });
}

Loss MakeHuber(Fields& args, int64_t reduction) {
  const double delta = args.Number("delta", {.min = std::numeric_limits<float>::min()}, 1);
  return ElementLoss(LossInput::kValue, [=](const at::Tensor& x, const at::Tensor& y) {
    return at::huber_loss(x, y, reduction, delta);
  });
}

struct LossKind {
  std::string_view name;
  Loss (*make)(Fields& args, int64_t reduction);
};

constexpr LossKind kLossKinds[] = {
    {"BCEWithLogitsLoss", MakeBceWithLogits},
    {"BCELoss", MakeBce},
    {"CrossEntropyLoss", MakeCrossEntropy},
    {"NLLLoss", MakeNll},
    {"MSELoss", MakeMse},
    {"L1Loss", MakeL1},
    {"SmoothL1Loss", MakeSmoothL1},
    {"HuberLoss", MakeHuber},
};

constexpr struct {
  std::string_view name;
  int64_t reduction;
} kReductions[] = {{"mean", at::Reduction::Mean}, {"sum", at::Reduction::Sum}};

}  // namespace

absl::StatusOr<Loss> ParseLoss(const Json& dict, std::string place) {
  Fields args(dict, std::move(place));
  const LossKind& kind = args.Choice("loss_fn", kLossKinds);
  ABSL_RETURN_IF_ERROR(args.status());
  const int64_t reduction = args.Choice("reduction", kReductions, "mean").reduction;
  Loss loss = kind.make(args, reduction);
  ABSL_RETURN_IF_ERROR(args.Finish());
  loss.sums = reduction == at::Reduction::Sum;
  loss.name = kind.name;
  loss.dict = dict;
  return loss;
}

}  // namespace cleave
