#include "core/nn/losses/loss.h"

#include <limits>
#include <utility>

#include "ATen/core/Reduction.h"
#include "ATen/ops/binary_cross_entropy.h"
#include "ATen/ops/binary_cross_entropy_with_logits.h"
#include "ATen/ops/cross_entropy_loss.h"
#include "ATen/ops/hinge_embedding_loss.h"
#include "ATen/ops/huber_loss.h"
#include "ATen/ops/kl_div.h"
#include "ATen/ops/l1_loss.h"
#include "ATen/ops/mse_loss.h"
#include "ATen/ops/multi_margin_loss.h"
#include "ATen/ops/multilabel_margin_loss.h"
#include "ATen/ops/nll_loss_nd.h"
#include "ATen/ops/ones_like.h"
#include "ATen/ops/poisson_nll_loss.h"
#include "ATen/ops/smooth_l1_loss.h"
#include "ATen/ops/soft_margin_loss.h"
#include "ATen/ops/tensor.h"
#include "c10/core/GradMode.h"

#include "core/base/status.h"
#include "core/nn/forms.h"
#include "core/nn/losses/targets.h"
#include "core/tensor/ops.h"

namespace cleave {
namespace {

using Operand = const at::Tensor&;

// A list of weights, one for each class.
class ClassWeights {
 public:
  ClassWeights(Fields& args, std::string_view key) : values_(args.Numbers(key, {.min = 0})) {}

  int64_t size() const { return std::ssize(values_); }

  std::optional<at::Tensor> For(Operand output) const {
    if (values_.empty()) return std::nullopt;
    return at::tensor(values_, output.options());
  }

 private:
  std::vector<double> values_;
};

// One weight stands for all of the outputs.
int64_t BroadcastCount(const ClassWeights& weights) {
  return weights.size() == 1 ? 0 : weights.size();
}

Loss MakeBceWithLogits(Fields& args) {
  const ClassWeights weight(args, "weight");
  const ClassWeights positive(args, "pos_weight");
  if (std::min(weight.size(), positive.size()) > 1 && weight.size() != positive.size()) {
    args.Fail("pos_weight", "it is not as long as weight. Give one number for each output.");
  }
  return {.input = LossInput::kLogit,
          .target = LossTarget::kShares,
          .compute =
              [=](Operand x, Operand y, int64_t how) {
                return at::binary_cross_entropy_with_logits(x, y, weight.For(x), positive.For(x),
                                                            how);
              },
          .weighted_classes = std::max(BroadcastCount(weight), BroadcastCount(positive)),
          .direct = weight.size() + positive.size() == 0 ? DirectBceWithLogits : nullptr};
}

Loss MakeBce(Fields& args) {
  const ClassWeights weight(args, "weight");
  return {LossInput::kProbability, LossTarget::kShares,
          [=](Operand x, Operand y, int64_t how) {
            return at::binary_cross_entropy(x, y, weight.For(x), how);
          },
          BroadcastCount(weight)};
}

Loss MakeSoftMargin(Fields&) {
  return {LossInput::kLogit, LossTarget::kSigns, at::soft_margin_loss};
}

Loss MakeHingeEmbedding(Fields& args) {
  const double margin = args.Number("margin", {}, 1);
  return {.input = LossInput::kLogit,
          .target = LossTarget::kSigns,
          .compute = [=](Operand x, Operand y,
                         int64_t how) { return at::hinge_embedding_loss(x, y, margin, how); },
          // The output is a distance: near 0 for the positive class, and `margin` for the other.
          .link = [=](Operand x) { return x.neg().add(margin / 2); }};
}

Loss MakeCrossEntropy(Fields& args) {
  const ClassWeights weight(args, "weight");
  const double smoothing = args.Number("label_smoothing", {0, 1}, 0);
  const int64_t ignored = args.Int("ignore_index", {}, -100);
  const bool usual = weight.size() == 0 && smoothing == 0 && ignored < 0;
  return {.input = LossInput::kClassLogits,
          .target = LossTarget::kClassOrShares,
          .compute =
              [=](Operand x, Operand y, int64_t how) {
                return at::cross_entropy_loss(x, y, weight.For(x), how, ignored, smoothing);
              },
          .weighted_classes = weight.size(),
          .ignored_class = ignored,
          .direct = usual ? DirectCrossEntropy : nullptr};
}

Loss MakeNll(Fields& args) {
  const ClassWeights weight(args, "weight");
  const int64_t ignored = args.Int("ignore_index", {}, -100);
  return {LossInput::kClassLogProbabilities, LossTarget::kClass,
          [=](Operand x, Operand y, int64_t how) {
            return at::nll_loss_nd(x, y, weight.For(x), how, ignored);
          },
          weight.size(), ignored};
}

Loss MakeKlDiv(Fields& args) {
  const bool logarithms = args.Bool("log_target", false);
  return {LossInput::kClassLogProbabilities,
          logarithms ? LossTarget::kLogShares : LossTarget::kShares,
          [=](Operand x, Operand y, int64_t how) { return at::kl_div(x, y, how, logarithms); }};
}

Loss MakeMultiMargin(Fields& args) {
  const int64_t power = args.Int("p", {1, 2}, 1);
  const double margin = args.Number("margin", {}, 1);
  const ClassWeights weight(args, "weight");
  return {LossInput::kClassLogits, LossTarget::kClass,
          [=](Operand x, Operand y, int64_t how) {
            return at::multi_margin_loss(x, y, power, margin, weight.For(x), how);
          },
          weight.size()};
}

Loss MakeMultiLabelMargin(Fields&) {
  return {LossInput::kClassLogits, LossTarget::kClassList, at::multilabel_margin_loss};
}

Loss MakeMultiLabelSoftMargin(Fields& args) {
  const ClassWeights weight(args, "weight");
  return {LossInput::kClassLogits, LossTarget::kShares,
          [=](Operand x, Operand y, int64_t how) {
            at::Tensor rows =
                at::binary_cross_entropy_with_logits(x, y, weight.For(x), {}, at::Reduction::None)
                    .mean(-1);
            if (how == at::Reduction::None) return rows;
            return how == at::Reduction::Sum ? rows.sum() : rows.mean();
          },
          weight.size()};
}

Loss MakeMse(Fields&) {
  return {.input = LossInput::kValue,
          .target = LossTarget::kValues,
          .compute = at::mse_loss,
          .direct = DirectMse};
}

Loss MakeL1(Fields&) { return {LossInput::kValue, LossTarget::kValues, at::l1_loss}; }

Loss MakeSmoothL1(Fields& args) {
  const double beta = args.Number("beta", {.min = 0}, 1);
  return {LossInput::kValue, LossTarget::kValues,
          [=](Operand x, Operand y, int64_t how) { return at::smooth_l1_loss(x, y, how, beta); }};
}

Loss MakeHuber(Fields& args) {
  const double delta = args.Number("delta", {.min = std::numeric_limits<float>::min()}, 1);
  return {LossInput::kValue, LossTarget::kValues,
          [=](Operand x, Operand y, int64_t how) { return at::huber_loss(x, y, how, delta); }};
}

Loss MakePoisson(Fields& args) {
  const bool logarithm = args.Bool("log_input", true);
  const bool full = args.Bool("full", false);
  const double eps = args.Number("eps", {.min = 0}, 1e-8);
  Loss loss = {LossInput::kValue, LossTarget::kValues, [=](Operand x, Operand y, int64_t how) {
                 return at::poisson_nll_loss(x, y, logarithm, full, eps, how);
               }};
  if (logarithm) loss.link = [](Operand x) { return x.exp(); };
  return loss;
}

struct LossKind {
  std::string_view name;
  Loss (*make)(Fields& args);
};

constexpr LossKind kLossKinds[] = {
    {"BCEWithLogitsLoss", MakeBceWithLogits},
    {"BCELoss", MakeBce},
    {"SoftMarginLoss", MakeSoftMargin},
    {"HingeEmbeddingLoss", MakeHingeEmbedding},
    {"CrossEntropyLoss", MakeCrossEntropy},
    {"NLLLoss", MakeNll},
    {"NLLLoss2d", MakeNll},
    {"KLDivLoss", MakeKlDiv},
    {"MultiMarginLoss", MakeMultiMargin},
    {"MultiLabelMarginLoss", MakeMultiLabelMargin},
    {"MultiLabelSoftMarginLoss", MakeMultiLabelSoftMargin},
    {"MSELoss", MakeMse},
    {"L1Loss", MakeL1},
    {"SmoothL1Loss", MakeSmoothL1},
    {"HuberLoss", MakeHuber},
    {"PoissonNLLLoss", MakePoisson},
};

std::string ReadReduction(Fields& args, const LossKind& kind) {
  std::string reduction = kind.make == MakeKlDiv
                              ? args.Word("reduction", {"mean", "sum", "batchmean"})
                              : args.Word("reduction", {"mean", "sum"});
  // PyTorch's older arguments for the reduction, which take precedence if given.
  if (!args.Bool("reduce", true)) args.Fail("reduce", "training needs one loss. Leave reduce out.");
  const bool averages = args.Bool("size_average", true);
  if (!args.Has("size_average")) return reduction;
  return averages ? "mean" : "sum";
}

// Nothing if the loss's direct form does not cover these.
std::optional<LossValue> EvaluateDirectly(const Loss& loss, Operand output, Operand labels,
                                          Operand weights) {
  if (!loss.direct || !IsPlain(output) || output.dim() == 0 || output.dim() > 2) return {};
  const int64_t rows = output.size(0);
  const auto by_row = [&](Operand x) {
    return IsPlain(x) && x.dim() > 0 && x.size(0) == rows && x.numel() == rows;
  };
  if (rows == 0 || !by_row(labels)) return {};
  if (weights.defined() && (!by_row(weights) || weights.dim() > 1)) return {};
  LossValue value = {0, EmptyPlain(output.sizes())};
  const std::span<const float> outputs = PlainValues(output);
  const std::span<const float> targets = PlainValues(labels);
  const std::span<float> gradients = PlainValues(value.gradient);
  const size_t width = output.numel() / rows;
  const float share = loss.reduction == "sum" ? 1 : 1 / static_cast<float>(rows);
  for (int64_t i = 0; i < rows; ++i) {
    const std::span<float> gradient = gradients.subspan(i * width, width);
    const std::optional<float> own =
        loss.direct(outputs.subspan(i * width, width), targets[i], gradient);
    if (!own) return {};
    const float weight = weights.defined() ? PlainValues(weights)[i] : 1;
    value.mean += weight * *own;
    for (float& part : gradient) part *= weight * share;
  }
  value.mean /= static_cast<double>(rows);
  return value;
}

absl::StatusOr<LossValue> EvaluateByAutograd(const Loss& loss, Operand output, Operand labels,
                                             Operand weights, bool differentiate) {
  const c10::AutoGradMode record(differentiate);
  const at::Tensor leaf = output.detach().requires_grad_(differentiate);
  ABSL_ASSIGN_OR_RETURN(const at::Tensor total, loss.Total(leaf, labels, weights));
  const double rows = loss.reduction == "sum" ? static_cast<double>(output.size(0)) : 1;
  return LossValue{total.item<double>() / rows,
                   Differentiate({total}, {at::ones_like(total)}, {leaf})[0]};
}

}  // namespace

absl::StatusOr<LossValue> Loss::Evaluate(const at::Tensor& output, const at::Tensor& labels,
                                         const at::Tensor& weights, bool differentiate) const {
  return Guard([&]() -> absl::StatusOr<LossValue> {
    // The output is checked too, because BCELoss throws on a NaN.
    if (AllFinite(output)) {
      std::optional<LossValue> value = EvaluateDirectly(*this, output, labels, weights);
      if (!value) {
        ABSL_ASSIGN_OR_RETURN(value,
                              EvaluateByAutograd(*this, output, labels, weights, differentiate));
      }
      if (std::isfinite(value->mean)) return *std::move(value);
    }
    return Error(Cause::kDiverged, "the loss is not finite.");
  });
}

absl::StatusOr<at::Tensor> Loss::Total(const at::Tensor& output, const at::Tensor& labels,
                                       const at::Tensor& weights) const {
  if (weights.defined()) {
    if (weights.sizes() != output.sizes().slice(0, 1)) return Invalid("each row needs one weight.");
    ABSL_ASSIGN_OR_RETURN(const at::Tensor rows, Rows(output, labels));
    const at::Tensor weighted = rows.mul(weights.to(rows.options()));
    return reduction == "sum" ? weighted.sum() : weighted.mean();
  }
  ABSL_ASSIGN_OR_RETURN(const at::Tensor suited, At(name, TargetFor(*this, output, labels)));
  if (reduction == "mean") return compute(output, suited, at::Reduction::Mean);
  const at::Tensor sum = compute(output, suited, at::Reduction::Sum);
  return reduction == "sum" ? sum : sum.div(output.size(0));
}

absl::StatusOr<at::Tensor> Loss::Rows(const at::Tensor& output, const at::Tensor& labels) const {
  ABSL_ASSIGN_OR_RETURN(const at::Tensor suited, At(name, TargetFor(*this, output, labels)));
  const at::Tensor each =
      compute(output, suited, at::Reduction::None).reshape({output.size(0), -1});
  return reduction == "mean" ? each.mean(1) : each.sum(1);
}

absl::StatusOr<Loss> ParseLoss(const Json& dict, const std::string& place) {
  ABSL_ASSIGN_OR_RETURN(const Json plain, PlainDict(dict, "loss_fn", "torch.nn", place));
  Fields args(plain, place);
  const LossKind& kind = args.Choice("loss_fn", kLossKinds);
  ABSL_RETURN_IF_ERROR(args.status());
  Loss loss = kind.make(args);
  loss.reduction = ReadReduction(args, kind);
  ABSL_RETURN_IF_ERROR(args.Finish());
  loss.name = kind.name;
  loss.dict = dict;
  return loss;
}

std::vector<Usage> LossUsages() {
  return UsagesOf(kLossKinds, [](const LossKind& kind, Fields& args) { kind.make(args); });
}

}  // namespace cleave
