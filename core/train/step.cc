#include "core/train/step.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ATen/ops/tensor.h"
#include "ATen/ops/zeros_like.h"

#include "core/base/status.h"
#include "core/channel/cut_noise.h"
#include "core/explain/importance.h"
#include "core/link/frames.h"
#include "core/privacy/correlation.h"
#include "core/privacy/gradient_noise.h"
#include "core/train/absences.h"
#include "core/train/inference.h"
#include "core/train/selection.h"

namespace cleave {
namespace {

// A sample of the steps is enough for Bottom::gradient_moment.
constexpr int64_t kStepsPerMoment = 16;

bool AgreeOnOverflow(const Model& model, const PipelineConfig& pipeline) {
  return model.definition().precision.scales() && pipeline.depth == 1;
}

struct TopLoss {
  LossValue value;
  // The rows that the selector chose, encoded as Batch.held_rows. Empty without a selector.
  std::string selected;
};

absl::StatusOr<TopLoss> LossOf(const Loss& loss, const at::Tensor& output, const Targets& targets,
                               const std::optional<Selector>& selector, const Key& key,
                               TrainingProgress& progress) {
  ABSL_ASSIGN_OR_RETURN(LossValue all, targets.Evaluate(loss, output));
  if (!selector) return TopLoss{std::move(all)};
  ABSL_ASSIGN_OR_RETURN(at::Tensor losses, loss.Rows(output, targets.labels));
  losses = Plain(losses);
  const std::vector<float> chosen =
      SelectRows(*selector, PlainValues(losses), key.Fold("selection"), progress.losses);
  ABSL_ASSIGN_OR_RETURN(const LossValue some,
                        targets.Evaluate(loss, output, at::tensor(chosen, at::kFloat)));
  return TopLoss{{all.mean, some.gradient}, PackBits({chosen.begin(), chosen.end()})};
}

struct TopResult {
  TopLoss loss;
  // One for each tensor of activations, in merge order.
  std::vector<at::Tensor> gradients;
};

// Runs the activations through the merge, the top model and the loss, then backpropagates.
absl::StatusOr<TopResult> RunTop(Top& top, const std::vector<at::Tensor>& cuts,
                                 const Targets& targets, const std::optional<Selector>& selector,
                                 const Key& key, TrainingProgress& progress) {
  std::optional<Pass> merge;
  if (top.interactive) {
    ABSL_ASSIGN_OR_RETURN(merge, top.interactive->Forward(CutTuple(cuts), key.Fold("merge"),
                                                          InputGradient::kCompute));
  }
  ABSL_ASSIGN_OR_RETURN(Pass pass,
                        top.model.Forward(merge ? merge->output() : Value{Merge(top.merge, cuts)},
                                          key.Fold("top"), InputGradient::kComputeFirst));
  ABSL_ASSIGN_OR_RETURN(TopLoss loss, LossOf(top.model.loss().value(), pass.output().tensor,
                                             targets, selector, key, progress));
  ABSL_ASSIGN_OR_RETURN(const Value merged_gradient,
                        std::move(pass).Backward({loss.value.gradient}));
  if (!merge)
    return TopResult{std::move(loss), MergeBackward(top.merge, cuts, merged_gradient.tensor)};
  ABSL_ASSIGN_OR_RETURN(const Value gradients, std::move(*merge).Backward(merged_gradient));
  TopResult result = {std::move(loss)};
  for (const Value& gradient : gradients.items) result.gradients.push_back(gradient.tensor);
  return result;
}

// Returns whether to skip the step, given whether the leader's own gradients `overflowed`.
absl::StatusOr<bool> LeadOverflow(Links partners, const TrainingSession& own, bool overflowed) {
  if (!AgreeOnOverflow(own.part.top.value().model, own.pace)) return overflowed;
  for (Link* partner : Present(partners)) {
    ABSL_ASSIGN_OR_RETURN(const int64_t theirs, AwaitNumber(*partner, Frame::kOverflow, 0, 1));
    overflowed |= theirs == 1;
  }
  for (Link* partner : Present(partners)) {
    ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kOverflow, overflowed ? 1 : 0));
  }
  return overflowed;
}

}  // namespace

at::Tensor LeaderSteps::ProtectedGradient(size_t partner, const PartyTensors& tensors,
                                          const at::Tensor& labels, int64_t step) const {
  const Top& top = own_.part.top.value();
  const Protection& protect = job_.parties[job_.leader].protect;
  const size_t merge_index = top.CutOfPartner(partner);
  at::Tensor gradient = tensors.gradients[merge_index];
  if (protect.distance_correlation > 0) {
    const bool summed = job_.encryption.traits().sums_partners;
    const at::Tensor& cut = tensors.cuts[summed ? top.CutOfPartner(0) : merge_index];
    gradient = Plain(gradient).add(CorrelationGradient(top.task, cut, labels),
                                   protect.distance_correlation);
  }
  // Partners with equal gradients get equal noise, so they cannot average it away.
  if (protect.gradient_noise > 0) {
    gradient = WithGradientNoise(gradient, protect.gradient_noise, own_.noise.Fold(step));
  }
  const at::Tensor& kept = tensors.kept[merge_index];
  return kept.defined() ? gradient.mul(kept.to(gradient.device())) : gradient;
}

absl::Status LeaderSteps::SendGradients(const Step& step, const Key& key,
                                        const PartyTensors& tensors, const at::Tensor& labels,
                                        const v1::Batch& header) {
  const Links partners = own_.receiver->partners();
  const BatchSlot slot = {Frame::kCutError, step.number, own_.pace.wire};
  for (int64_t i = 0; i < std::ssize(partners); ++i) {
    if (!partners[i]) continue;
    const at::Tensor& cut = tensors.cuts[own_.part.top.value().CutOfPartner(i)];
    // After an overflow, send zeros: the step is skipped, and partners refuse non-finite gradients.
    const at::Tensor gradient = header.overflowed()
                                    ? at::zeros_like(cut)
                                    : ProtectedGradient(i, tensors, labels, step.number);
    ABSL_ASSIGN_OR_RETURN(
        const at::Tensor sent,
        own_.receiver->SendError(own_.part, i, slot, gradient, key.Fold(i), header));
    if (!leakage_test_) continue;
    leakage_test_->Saw(i, step.batches[0], cut);
    leakage_test_->Sent(i, step.number, step.batches[0], sent);
  }
  return absl::OkStatus();
}

absl::StatusOr<StepResult> LeaderSteps::Run(const Step& step, TrainingProgress& progress) {
  Top& top = own_.part.top.value();
  CutReceiver& receiver = *own_.receiver;
  const at::Tensor& rows = step.batches[0];
  const Key key = step.epoch_key.Fold(step.number);
  std::vector<Model*> models = {&top.model};
  if (top.interactive) models.push_back(&*top.interactive);
  BottomRunner& runner = *own_.runner;
  at::Tensor own_cut;
  if (own_.part.bottom) {
    ABSL_ASSIGN_OR_RETURN(own_cut,
                          runner.Forward(own_.part, own_.train_input, rows, key.Fold("bottom")));
  }
  const Targets batch_targets = targets_.Select(rows);

  progress.computed.resize(receiver.partners().size());
  PartyTensors tensors;
  ABSL_ASSIGN_OR_RETURN(tensors.cuts,
                        GatherCuts(receiver, own_.part, {Frame::kCut, step.number, own_.pace.wire},
                                   rows.numel(), own_cut, progress.computed));
  InsertStored(top, own_.stored.train, rows, tensors.cuts);
  std::vector<at::Tensor> cuts = tensors.cuts;
  tensors.kept = DropPartners(top, key, cuts);
  ABSL_ASSIGN_OR_RETURN(TopResult result,
                        RunTop(top, cuts, batch_targets, job_.selector, key, progress));
  tensors.gradients = std::move(result.gradients);

  v1::Batch header;
  header.set_checkpoint(step.checkpoint);
  // Which rows were selected shows which have a high loss, and that leaks labels. So a job that
  // protects its labels sends a gradient for every row.
  const Protection& protect = job_.parties[job_.leader].protect;
  if (protect.gradient_noise == 0 && protect.distance_correlation == 0) {
    header.set_held_rows(result.loss.selected);
  }
  header.set_overflowed(std::ranges::any_of(models, &Model::overflowed));
  // Send the partners' gradients first, so that their backward passes overlap with the leader's,
  // and with the top model's weight gradients, which RunTop has postponed.
  ABSL_RETURN_IF_ERROR(SendGradients(step, key, tensors, batch_targets.labels, header));
  BottomRunner::Gradients bottom;
  if (own_.part.bottom) {
    const at::Tensor& gradient = tensors.gradients[top.leader];
    ABSL_ASSIGN_OR_RETURN(
        bottom,
        runner.Backward(own_.part, header.overflowed() ? at::zeros_like(gradient) : gradient));
  }
  ABSL_RETURN_IF_ERROR(receiver.FinishStep(own_.part));
  ABSL_ASSIGN_OR_RETURN(
      const bool skipped,
      LeadOverflow(receiver.partners(), own_,
                   bottom.overflowed || std::ranges::any_of(models, &Model::overflowed)));
  runner.Update(own_.part, std::move(models), skipped, 1);
  return StepResult{result.loss.value.mean, skipped, step.checkpoint};
}

absl::Status PartnerSteps::SendNextCut(const Step& step, const TrainingProgress& progress) {
  const int64_t ahead = in_flight_++;
  const int64_t number = step.number + ahead;
  const Key key = step.epoch_key.Fold(number);
  BottomRunner& runner = *own_.runner;
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor plain,
      runner.Forward(own_.part, own_.train_input, step.batches[ahead], key.Fold("bottom")));
  v1::Batch header;
  header.set_computed(progress.seconds - progress.waited);
  const Key rounding = key.Fold("rounding");
  const at::Tensor cut = WithBatchNoise(own_.part.bottom.value(), plain, own_.noise.Fold(number));
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor seen,
      own_.sender->Send(own_.part, {Frame::kCut, number, own_.pace.wire}, cut, &rounding, header));
  if (leakage_test_) leakage_test_->Sent(step.batches[ahead], seen);
  if (ahead + 1 < std::ssize(step.batches)) {
    runner.Prefetch(own_.train_input, step.batches[ahead + 1]);
  } else if (own_.pace.depth > 1) {
    ABSL_RETURN_IF_ERROR(runner.Fetch(own_.part));
    last_pass_parameters_ = own_.part.bottom.value().CopyParameters();
  }
  return absl::OkStatus();
}

absl::StatusOr<StepResult> PartnerSteps::Run(const Step& step, const TrainingProgress& progress) {
  const PipelineConfig& pipeline = own_.pace;
  Bottom& bottom = own_.part.bottom.value();
  ABSL_RETURN_IF_ERROR(bottom.AssignParameters(std::exchange(own_.part.ahead, {})));
  while (in_flight_ < std::min(pipeline.depth, step.undrained)) {
    ABSL_RETURN_IF_ERROR(SendNextCut(step, progress));
  }
  Link& leader = own_.sender->leader();
  ABSL_ASSIGN_OR_RETURN(
      const ReceivedBatch gradient,
      own_.sender->AwaitError(own_.part, {Frame::kCutError, step.number, pipeline.wire},
                              step.batches[0].numel(), own_.key));
  if (gradient.facts.checkpoint() && step.undrained > 1) {
    return Violation(leader, "a checkpoint with batches in flight");
  }
  if (step.number % kStepsPerMoment == 0) AddGradientMoment(gradient.values, bottom);
  BottomRunner& runner = *own_.runner;
  ABSL_ASSIGN_OR_RETURN(const BottomRunner::Gradients own,
                        runner.Backward(own_.part, gradient.values));
  --in_flight_;
  // An overflow here depends on the rows' values, so under `cut_noise` the leader is not told.
  const bool tells = own.overflowed && bottom.protection.cut_noise == 0;
  int64_t overflow = gradient.facts.overflowed() || tells ? 1 : 0;
  if (AgreeOnOverflow(bottom.model, pipeline)) {
    ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kOverflow, overflow));
    ABSL_ASSIGN_OR_RETURN(overflow, AwaitNumber(leader, Frame::kOverflow, overflow, 1));
  }
  const double fraction_done =
      static_cast<double>(step.number) / static_cast<double>(own_.schedule.steps());
  runner.Update(own_.part, {}, overflow == 1 || own.overflowed,
                pipeline.LrScale(fraction_done, bottom.model.updater().optimizer()));
  if (step.batches.size() == 1 && pipeline.depth > 1) {
    ABSL_RETURN_IF_ERROR(runner.Recall(own_.part));
    own_.part.ahead = bottom.CopyParameters();
    ABSL_RETURN_IF_ERROR(bottom.AssignParameters(std::exchange(last_pass_parameters_, {})));
  }
  return StepResult{
      .skipped = overflow == 1, .checkpoint = gradient.facts.checkpoint(), .withheld = !own.learnt};
}

}  // namespace cleave
