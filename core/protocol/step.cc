#include "core/protocol/step.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/protocol/frames.h"
#include "core/protocol/scoring.h"

namespace cleave {
namespace {

absl::StatusOr<BottomPass> BottomForward(Bottom& bottom, const Input& input, const Step& step) {
  return bottom.Forward(input.Select(step.rows), step.key.Fold("bottom"));
}

void UpdateOrSkip(std::span<Model* const> models, bool skip) {
  if (skip) {
    for (Model* model : models) model->SkipUpdate();
  } else {
    Model::UpdateTogether(models);
  }
}

struct TopResult {
  double loss;
  // One for each cut.
  std::vector<at::Tensor> errors;
};

// From the cuts through the merge and the top model to the loss, and back.
absl::StatusOr<TopResult> RunTop(Top& top, const std::vector<at::Tensor>& cuts,
                                 const Targets& targets, const Key& key) {
  std::optional<Pass> merge;
  if (top.interactive) {
    ABSL_ASSIGN_OR_RETURN(merge, top.interactive->Forward(CutTuple(cuts), key.Fold("merge"),
                                                          InputGradient::kCompute));
  }
  ABSL_ASSIGN_OR_RETURN(
      const Model::Step step,
      top.model.Backpropagate(merge ? merge->output() : Value{Merge(top.merge, cuts)},
                              targets.labels, key.Fold("top"), targets.weights));
  if (!merge)
    return TopResult{step.loss, MergeBackward(top.merge, cuts, step.input_gradient.tensor)};
  ABSL_ASSIGN_OR_RETURN(const Value errors, std::move(*merge).Backward(step.input_gradient));
  TopResult result = {step.loss};
  for (const Value& error : errors.items) result.errors.push_back(error.tensor);
  return result;
}

// Returns whether the step was skipped.
absl::StatusOr<bool> LeadUpdate(Links partners, std::span<Model* const> models) {
  bool overflowed = std::ranges::any_of(models, &Model::overflowed);
  if (models[0]->definition().precision.scales()) {
    for (Link* partner : Present(partners)) {
      ABSL_ASSIGN_OR_RETURN(const int64_t theirs, AwaitNumber(*partner, Frame::kOverflow, 0, 1));
      overflowed |= theirs == 1;
    }
    for (Link* partner : Present(partners)) {
      ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kOverflow, overflowed ? 1 : 0));
    }
  }
  UpdateOrSkip(models, overflowed);
  return overflowed;
}

}  // namespace

absl::StatusOr<StepResult> LeaderStep(Links partners, Part& part, const Input& input,
                                      const Targets& targets, const Step& step) {
  Top& top = part.top.value();
  std::vector<Model*> models = {&top.model};
  if (top.interactive) models.push_back(&*top.interactive);
  std::optional<BottomPass> pass;
  if (part.bottom) {
    std::ranges::copy(part.bottom->Models(), std::back_inserter(models));
    ABSL_ASSIGN_OR_RETURN(pass, BottomForward(*part.bottom, input, step));
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<at::Tensor> cuts,
                        GatherCuts(partners, top, Frame::kCut, step.number, step.rows.numel(),
                                   pass ? pass->cut() : at::Tensor()));
  ABSL_ASSIGN_OR_RETURN(TopResult result, RunTop(top, cuts, targets.Select(step.rows), step.key));
  std::vector<at::Tensor>& errors = result.errors;
  // The step will be skipped, and a partner would refuse errors that are not finite.
  if (std::ranges::any_of(models, &Model::overflowed)) {
    for (at::Tensor& error : errors) error = at::zeros_like(error);
  }

  // The partners' errors go first, so that they work while the leader's own bottom does.
  at::Tensor own_error;
  if (pass) {
    own_error = errors[top.leader];
    errors.erase(errors.begin() + static_cast<ptrdiff_t>(top.leader));
  }
  for (size_t i = 0; i < partners.size(); ++i) {
    if (!partners[i]) continue;
    ABSL_RETURN_IF_ERROR(
        SendBatch(*partners[i], Frame::kCutError, step.number, errors[i], step.checkpoint));
  }
  if (pass) ABSL_RETURN_IF_ERROR(std::move(*pass).Backward(own_error));
  ABSL_ASSIGN_OR_RETURN(const bool skipped, LeadUpdate(partners, models));
  return StepResult{result.loss, skipped, step.checkpoint};
}

absl::StatusOr<StepResult> PartnerStep(Link& leader, Bottom& bottom, const Input& input,
                                       const Step& step) {
  ABSL_ASSIGN_OR_RETURN(BottomPass pass, BottomForward(bottom, input, step));
  const at::Tensor cut = pass.cut();
  ABSL_RETURN_IF_ERROR(SendBatch(leader, Frame::kCut, step.number, cut));
  bool checkpoint = false;
  ABSL_ASSIGN_OR_RETURN(const at::Tensor error, AwaitBatch(leader, Frame::kCutError, step.number,
                                                           cut.sizes(), &checkpoint));
  ABSL_RETURN_IF_ERROR(std::move(pass).Backward(error));

  const std::vector<Model*> models = bottom.Models();
  int64_t overflow = std::ranges::any_of(models, &Model::overflowed) ? 1 : 0;
  if (bottom.model.definition().precision.scales()) {
    ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kOverflow, overflow));
    ABSL_ASSIGN_OR_RETURN(overflow, AwaitNumber(leader, Frame::kOverflow, overflow, 1));
  }
  UpdateOrSkip(models, overflow == 1);
  return StepResult{.skipped = overflow == 1, .checkpoint = checkpoint};
}

}  // namespace cleave
