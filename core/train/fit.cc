#include "core/train/fit.h"

#include <array>

#include "core/base/status.h"
#include "core/channel/cut_noise.h"
#include "core/link/frames.h"
#include "core/train/absences.h"
#include "core/train/epochs.h"
#include "core/train/inference.h"
#include "core/train/split/split_exchange.h"

namespace cleave {
namespace {

struct Validation {
  Metrics metrics;
  at::Tensor scores;
  std::vector<v1::Absence> absences;
};

absl::StatusOr<Validation> Validate(const TrainingSession& own, const Targets& targets,
                                    const at::Tensor& labels, WireFormat wire) {
  if (labels.numel() == 0) return Validation();
  const Top& top = own.part.top.value();
  Absences absences(top);
  ABSL_ASSIGN_OR_RETURN(const at::Tensor output,
                        LeadScoring(*own.receiver, own.part, own.validation_input, labels.numel(),
                                    wire, [&](const auto& cuts) { return absences.Add(cuts); }));
  ABSL_ASSIGN_OR_RETURN(const double loss,
                        top.model.MeanLoss(output, targets.labels, targets.weights));
  Validation validation = {.scores = top.Scores(output), .absences = absences.Judge(labels)};
  validation.metrics = Quality(top.task, validation.scores, labels, top.threshold);
  validation.metrics.emplace(validation.metrics.begin(), "loss", loss);
  return validation;
}

absl::Status SendVerdict(Links partners, Verdict verdict) {
  for (Link* partner : Present(partners)) {
    ABSL_RETURN_IF_ERROR(
        SendNumber(*partner, Frame::kVerdict, (verdict.best ? 1 : 0) + (verdict.last ? 2 : 0)));
  }
  return absl::OkStatus();
}

absl::StatusOr<Verdict> AwaitVerdict(Link& leader) {
  ABSL_ASSIGN_OR_RETURN(const int64_t bits, AwaitNumber(leader, Frame::kVerdict, 0, 3));
  return Verdict{bits % 2 == 1, bits >= 2};
}

}  // namespace

absl::StatusOr<Trained> LeadFit(Links partners, const Job& job, const PartyData& data,
                                const Matching& matching, const Split& split,
                                std::span<const Member> members, const TrainContext& context) {
  ABSL_RETURN_IF_ERROR(SendSplit(Present(partners), split, matching.training, matching.held_out()));
  ABSL_ASSIGN_OR_RETURN(TrainingSession own,
                        LeadSetup(partners, job, data, split, members, context));
  ABSL_ASSIGN_OR_RETURN(const Supervision targets,
                        Supervise(own.part.top.value(), job.parties[job.leader], data, split));
  const at::Tensor labels = data.held_out().labels.Gather(split.validation);

  Validation latest;
  std::optional<LabelLeakageTest> leakage_test;
  if (context.round == 0 && !partners.empty()) leakage_test.emplace(own, data.labels, split.train);
  LeaderSteps steps(own, job, targets.train, leakage_test ? &*leakage_test : nullptr);
  Role role = {
      .step = [&](const Step& step, TrainingProgress& so_far) { return steps.Run(step, so_far); },
      .validate = [&](WireFormat wire) -> absl::StatusOr<Metrics> {
        ABSL_ASSIGN_OR_RETURN(latest, Validate(own, targets.validation, labels, wire));
        return latest.metrics;
      }};
  if (leakage_test) role.audit = std::bind_front(&LabelLeakageTest::Report, &*leakage_test);
  if (job.judging.early_stopping) {
    role.judge = [&](const v1::Epoch& epoch,
                     const TrainingProgress& progress) -> absl::StatusOr<Verdict> {
      ABSL_ASSIGN_OR_RETURN(const Verdict verdict,
                            JudgeEpoch(job.judging.early_stopping.value(), epoch, progress));
      ABSL_RETURN_IF_ERROR(SendVerdict(partners, verdict));
      return verdict;
    };
  }
  ABSL_RETURN_IF_ERROR(RunEpochs(partners, role, own, context));

  at::Tensor test_scores;
  if (!split.test.empty()) {
    absl::StatusOr<at::Tensor> output =
        LeadScoring(*own.receiver, own.part, own.test_input, std::ssize(split.test));
    if (output.ok() && !AllFinite(*output))
      output = Error(Cause::kDiverged, "a score is not finite.");
    if (!output.ok()) return Diverged(output.status(), "after", own.part.step, own.schedule);
    test_scores = own.part.top.value().Scores(*output);
  }
  const int64_t best_epoch = role.judge ? own.part.step / own.schedule.steps_per_epoch() : 0;
  return Trained{std::move(own.part), latest.metrics, latest.scores,
                 test_scores,         best_epoch,     latest.absences};
}

absl::StatusOr<Part> PartnerFit(Link& leader, const Assignment& assignment, const PartyData& data,
                                const Matching& matching, const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(const Split split,
                        AwaitSplit(leader, matching.training, matching.held_out()));
  if (split.train.empty()) return Violation(leader, "a split without training rows");
  context.reporter.Aligned(matching.Counts(split));
  ABSL_ASSIGN_OR_RETURN(TrainingSession own,
                        PartnerSetup(leader, assignment, data, split, context));
  const auto score = [&](const Input& input, const Rows& rows, WireFormat wire) {
    const Key key =
        own.noise.Fold(&rows == &split.test ? "test" : "validation").Fold(own.part.step);
    const auto cover = [&](const at::Tensor& cut, const Value&, int64_t start) {
      return WithBatchNoise(own.part.bottom.value(), cut, key.Fold(start));
    };
    return PartnerScoring(*own.sender, own.part, input, std::ssize(rows), wire, cover);
  };
  std::optional<ColumnLeakageTest> leakage_test;
  if (context.round == 0) leakage_test.emplace(own, context.self, std::ssize(split.train));
  PartnerSteps steps(own, leakage_test ? &*leakage_test : nullptr);
  Role role = {
      .step = [&](const Step& step, TrainingProgress& so_far) { return steps.Run(step, so_far); },
      .validate = [&](WireFormat wire) -> absl::StatusOr<Metrics> {
        ABSL_RETURN_IF_ERROR(score(own.validation_input, split.validation, wire));
        return Metrics();
      }};
  if (leakage_test) role.audit = std::bind_front(&ColumnLeakageTest::Report, &*leakage_test);
  if (context.spend) role.begin = [&] { return context.spend(context.round, split); };
  if (assignment.stops_early)
    role.judge = [&](const v1::Epoch&, const TrainingProgress&) { return AwaitVerdict(leader); };
  ABSL_RETURN_IF_ERROR(RunEpochs(std::array{&leader}, role, own, context));
  ABSL_RETURN_IF_ERROR(score(own.test_input, split.test, kExactWire));
  return std::move(own.part);
}

TrainContext TrialReporter::Context(int64_t round) {
  return {job_.self,       job_.job_id, job_.secret, *this,      job_.checkpoints,
          job_.alignments, job_.stop,   job_.start,  job_.admit, job_.checkpoint_interval,
          job_.notary,     job_.spend,  round};
}

void TrialReporter::Advance(v1::JobState state, const v1::Progress& progress) {
  v1::Progress named = progress;
  named.set_trial(name_);
  job_.reporter.Advance(state, named);
}

}  // namespace cleave
