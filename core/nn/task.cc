#include "core/nn/task.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

bool TakesClasses(LossInput input) {
  return input == LossInput::kClassLogits || input == LossInput::kClassLogProbabilities;
}

bool Suits(Task task, LossInput input) {
  if (task == Task::kRegression) return input == LossInput::kValue;
  return task == Task::kBinary ? input != LossInput::kValue : TakesClasses(input);
}

// Empty if any last layer will do.
std::string_view NeededEnding(LossInput input) {
  if (input == LossInput::kProbability) return "Sigmoid";
  return input == LossInput::kClassLogProbabilities ? "LogSoftmax" : "";
}

std::string_view UsualLoss(Task task, const Network& top) {
  if (task == Task::kRegression) return "MSELoss";
  if (top.last_layer() == "LogSoftmax") return "NLLLoss";
  if (task == Task::kMulticlass || top.last_layer() == "Softmax") return "CrossEntropyLoss";
  return top.last_layer() == "Sigmoid" ? "BCELoss" : "BCEWithLogitsLoss";
}

}  // namespace

Json DefaultLoss(Task task, const Network& top) { return {{"loss_fn", UsualLoss(task, top)}}; }

absl::Status CheckFit(Task task, const Network& top, const Loss& loss, int64_t classes) {
  if (!Suits(task, loss.input)) {
    return Invalid("loss: ", loss.name, " does not fit a ", TaskName(task), " task. Use ",
                   UsualLoss(task, top), ", which is the default, or change the task.");
  }
  const std::string_view ending = NeededEnding(loss.input);
  if (!ending.empty() && top.last_layer() != ending) {
    return Invalid("loss: ", loss.name, " needs a top model that ends in ", ending,
                   ". Add {layer: ", ending, "} to it, or use ", UsualLoss(task, top), ".");
  }

  if (task == Task::kBinary) classes = 2;
  const int64_t needed = TakesClasses(loss.input) ? classes : 1;
  const int64_t width = top.output().back();
  if (needed != kUnknown && width != kUnknown && width != needed) {
    return Invalid("top: it gives ", Counted(width, "value"), " a row, but ", loss.name, " needs ",
                   needed, needed == 1 ? "" : ", one for each class of the label",
                   ". Give its last Linear out_features: ", needed, ".");
  }
  if (needed == 1 && top.last_layer().ends_with("Softmax")) {
    return Invalid("top: ", top.last_layer(),
                   " of one value is the same for every row. Remove it.");
  }
  if (loss.weighted_classes != 0 && needed != kUnknown && loss.weighted_classes != needed) {
    return Invalid("loss.weight: it has ", Counted(loss.weighted_classes, "number"),
                   ", but the label has ", needed, " classes. Give one for each.");
  }
  return absl::OkStatus();
}

at::Tensor Scores(Task task, const Network& top, const at::Tensor& output) {
  if (task == Task::kRegression) return output;
  const std::string& last = top.last_layer();
  if (output.size(1) == 1) return last == "Sigmoid" ? output : output.sigmoid();
  // The softmax of log-probabilities is those probabilities.
  const at::Tensor probabilities = last == "Softmax" ? output : output.softmax(1);
  return task == Task::kBinary ? probabilities.narrow(1, 1, 1) : probabilities;
}

at::Tensor PredictedClasses(const at::Tensor& scores) {
  return scores.size(1) == 1 ? scores.select(1, 0).ge(0.5).to(at::kLong) : scores.argmax(1);
}

}  // namespace cleave
