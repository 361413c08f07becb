#include "core/nn/task.h"

#include <algorithm>

#include "ATen/ops/cat.h"
#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

bool TakesClasses(LossInput input) {
  return input == LossInput::kClassLogits || input == LossInput::kClassLogProbabilities;
}

bool EndsIn(const Network& top, std::initializer_list<std::string_view> kinds) {
  return std::ranges::find(kinds, top.ending().kind()) != kinds.end();
}

// Whether the outputs are probabilities: a softmax's, some of those, or sigmoids'.
bool GivesProbabilities(const Network& top) {
  return EndsIn(top, {"Sigmoid", "Hardsigmoid", "Softmax", "Softmin"});
}

bool Suits(Task task, const Loss& loss, const Network& top) {
  if (task == Task::kRegression) return loss.input == LossInput::kValue;
  if (task == Task::kMulticlass) return TakesClasses(loss.input);
  // The squared error of a probability is the Brier score.
  return loss.input != LossInput::kValue || (GivesProbabilities(top) && !loss.link);
}

// The layer that `top` must end in for this loss, or empty if nothing is missing.
std::string_view MissingEnding(LossInput input, const Network& top) {
  if (input == LossInput::kProbability && !GivesProbabilities(top)) return "Sigmoid";
  const bool logarithms = EndsIn(top, {"LogSoftmax"});
  return input == LossInput::kClassLogProbabilities && !logarithms ? "LogSoftmax" : "";
}

std::string_view UsualLoss(Task task, const Network& top) {
  if (task == Task::kRegression) return "MSELoss";
  if (EndsIn(top, {"LogSoftmax"})) return "NLLLoss";
  if (task == Task::kMulticlass ||
      (EndsIn(top, {"Softmax", "Softmin"}) && RowElements(top.output()) > 1)) {
    return "CrossEntropyLoss";
  }
  return GivesProbabilities(top) ? "BCELoss" : "BCEWithLogitsLoss";
}

// Refuses last layers whose scores would be wrong, or the same for every row.
absl::Status CheckEnding(Task task, const Network& top) {
  const Ending ending = top.ending();
  if (!c10::isFloatingType(top.output().dtype)) {
    return Invalid("top: it gives ", SpecText(top.output()),
                   ", which has no gradient. Remove the Astype.");
  }
  if (EndsIn(top, {"Softmax", "Softmin", "LogSoftmax"}) && RowElements(ending.layer->output) == 1 &&
      !HasUnknown(ending.layer->output)) {
    return Invalid("top: ", ending.kind(), " of one value is the same for every row. Remove it.");
  }
  if (task == Task::kRegression) return absl::OkStatus();
  if (EndsIn(top, {"LogSigmoid"}) ||
      (EndsIn(top, {"LogSoftmax"}) && RowElements(top.output()) == 1 &&
       !HasUnknown(top.output()))) {
    return Invalid(ending.layer->place,
                   ": no loss takes the logarithm of one probability. Remove the ", ending.kind(),
                   ".");
  }
  if (ending.dropout_follows && (GivesProbabilities(top) || EndsIn(top, {"LogSoftmax"}))) {
    return Invalid(ending.layer->place, ": after the dropout that follows it, ", ending.kind(),
                   "'s values are no longer probabilities. Move the dropout before it.");
  }
  return absl::OkStatus();
}

// The top model's output after its loss's link function, and whether that holds probabilities.
std::pair<at::Tensor, bool> Linked(const Model& top, const at::Tensor& output) {
  const at::Tensor values = output.reshape({output.size(0), -1}).cpu().to(at::kDouble);
  const auto& link = top.loss().value().link;
  return {link ? link(values) : values, !link && GivesProbabilities(top.network())};
}

}  // namespace

Json DefaultLoss(Task task, const Network& top) { return {{"loss_fn", UsualLoss(task, top)}}; }

absl::Status CheckFit(Task task, const Network& top, const Loss& loss, int64_t classes) {
  ABSL_ASSIGN_OR_RETURN(const int64_t width, OutputWidth(top));
  if (!top.root().determined()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(CheckEnding(task, top));
  if (!Suits(task, loss, top)) {
    return Invalid("loss: ", loss.name, " does not fit a ", TaskName(task), " task. Use ",
                   UsualLoss(task, top), ", which is the default, or change the task.");
  }
  const std::string_view ending = MissingEnding(loss.input, top);
  if (!ending.empty()) {
    return Invalid("loss: ", loss.name, " needs a top model that ends in ", ending,
                   ". Add {layer: ", ending, "} to it, or use ", UsualLoss(task, top), ".");
  }

  if (task == Task::kBinary) classes = 2;
  const int64_t needed = TakesClasses(loss.input) ? classes : 1;
  if (needed != kUnknown && width != kUnknown && width != needed) {
    return Invalid("top: it gives ", Counted(width, "value"), " a row, but ", loss.name, " needs ",
                   needed, needed == 1 ? "" : ", one for each class of the label",
                   ". Give its last Linear out_features: ", needed, ".");
  }
  if (loss.weighted_classes != 0 && needed != kUnknown && loss.weighted_classes != needed) {
    return Invalid("loss: it has ", Counted(loss.weighted_classes, "weight"), ", but ",
                   needed == 1
                       ? "one output. To weigh the positive class, use BCEWithLogitsLoss "
                         "with one pos_weight."
                       : absl::StrCat("the label has ", needed, " classes. Give one for each."));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> OutputWidth(const Network& network) {
  if (!network.root().determined()) return kUnknown;
  const Shape& shape = network.output().shape;
  if (shape == Shape{kBatch}) return 1;
  if (shape.size() == 2 && shape[0] == kBatch && shape[1] != kSteps) return shape[1];
  std::string_view fix = "{layer: Flatten}";
  if (AxisOf(kSteps, shape)) fix = "{op: Select, dim: 1, index: -1} for the last step, or Mean";
  if (shape.empty()) fix = "{op: Index, index: 0}";
  if (!shape.empty() && shape[0] != kBatch) fix = "{op: Index, index: -1}";
  return Invalid(network.root().place, ": it must give one tensor of [N, width], but gives ",
                 SpecText(network.output()), ". Add ", fix, ".");
}

at::Tensor Scores(Task task, const Model& top, const at::Tensor& output) {
  auto [values, probabilities] = Linked(top, output);
  if (task != Task::kRegression && values.size(1) > 1) {
    // Sigmoids do not add up to 1 by themselves. The softmax of their logarithms normalises them.
    values = (probabilities ? values.clamp_min(1e-30).log() : values).softmax(1);
    if (task == Task::kBinary) values = values.narrow(1, 1, 1);
  } else if (task != Task::kRegression && !probabilities) {
    values = values.sigmoid();
  }
  return values.to(at::kFloat);
}

at::Tensor LogProbabilities(const Model& top, const at::Tensor& output) {
  auto [values, probabilities] = Linked(top, output);
  if (values.size(1) == 1) {
    values = at::cat({probabilities ? values.neg().add(1) : at::zeros_like(values), values}, 1);
  }
  return (probabilities ? values.clamp_min(1e-30).log() : values).log_softmax(1);
}

}  // namespace cleave
