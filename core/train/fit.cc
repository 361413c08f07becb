#include "core/train/fit.h"

#include <array>

#include "core/base/status.h"
#include "core/channel/cut_noise.h"
#include "core/explain/effects.h"
#include "core/explain/importance.h"
#include "core/job/automatic.h"
#include "core/link/frames.h"
#include "core/train/absences.h"
#include "core/train/epochs.h"
#include "core/train/inference.h"
#include "core/train/split/split_exchange.h"

namespace cleave {
namespace {

// The top model's output for the validation rows or the test rows.
struct Scored {
  at::Tensor output;
  Absences absences;
  PartnerSample partners;
};

absl::StatusOr<Scored> ScoreRows(const TrainingSession& own, const Input& input, const Rows& rows,
                                 WireFormat wire) {
  const Top& top = own.part.top.value();
  Scored scored = {.absences = Absences(top), .partners = PartnerSample(std::ssize(rows))};
  const auto collect = [&](const std::vector<at::Tensor>& cuts) {
    scored.partners.Add(PartnersCuts(top, cuts));
    return scored.absences.Add(cuts);
  };
  ABSL_ASSIGN_OR_RETURN(
      scored.output, LeadScoring(*own.receiver, own.part, input, std::ssize(rows), wire, collect));
  return scored;
}

absl::StatusOr<Metrics> MetricsOf(const Top& top, const at::Tensor& output, const Targets& targets,
                                  const at::Tensor& labels) {
  ABSL_ASSIGN_OR_RETURN(const double loss,
                        top.model.MeanLoss(output, targets.labels, targets.weights));
  Metrics metrics = Quality(top.task, top.Scores(output), labels, top.threshold);
  metrics.emplace(metrics.begin(), "loss", loss);
  return metrics;
}

// Gives the part its typical row, and reports the importances that `measure` finds. They are
// measured on the validation rows or, without those, on the test rows. Their failure never costs
// the model.
void Explain(TrainingSession& own, const PartyData& data, const Split& split, Reporter& reporter,
             const std::function<absl::StatusOr<v1::Importances>(const HeldOut&)>& measure) {
  const bool validated = !split.validation.empty();
  const HeldOut held_out = {data.held_out().dataset, validated ? split.validation : split.test,
                            validated ? own.validation_input : own.test_input,
                            own.part.step * own.schedule.batch_rows()};
  if (held_out.rows.empty()) return;
  const absl::StatusOr<v1::Importances> importances =
      Guard([&]() -> absl::StatusOr<v1::Importances> {
        std::optional<Bottom>& bottom = own.part.bottom;
        if (!bottom || FindTypicalRow(own.train_input, std::ssize(split.train), *bottom))
          return measure(held_out);
        return Invalid("it has too many columns.");
      });
  if (importances.ok()) {
    reporter.Explained(*importances);
  } else {
    reporter.Note(absl::StrCat("This model cannot be explained: ", importances.status().message()));
  }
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

  std::optional<Scored> validation;
  std::optional<LabelLeakageTest> leakage_test;
  if (context.round == 0 && !partners.empty()) leakage_test.emplace(own, data.labels, split.train);
  LeaderSteps steps(own, job, targets.train, leakage_test ? &*leakage_test : nullptr);
  Role role = {
      .step = [&](const Step& step, TrainingProgress& so_far) { return steps.Run(step, so_far); },
      .validate = [&](WireFormat wire) -> absl::StatusOr<Metrics> {
        if (split.validation.empty()) return Metrics();
        ABSL_ASSIGN_OR_RETURN(Scored scored,
                              ScoreRows(own, own.validation_input, split.validation, wire));
        validation.emplace(std::move(scored));
        return MetricsOf(own.part.top.value(), validation->output, targets.validation, labels);
      }};
  if (leakage_test) role.audit = std::bind_front(&LabelLeakageTest::Report, &*leakage_test);
  if (job.judging.early_stopping) {
    EarlyStopping rule = *job.judging.early_stopping;
    if (rule.patience == EarlyStopping::kAutomaticPatience)
      rule.patience = AutomaticPatience(std::ssize(split.train));
    role.judge = [&, rule](const v1::Epoch& epoch,
                           const TrainingProgress& progress) -> absl::StatusOr<Verdict> {
      ABSL_ASSIGN_OR_RETURN(const Verdict verdict, JudgeEpoch(rule, epoch, progress));
      ABSL_RETURN_IF_ERROR(SendVerdict(partners, verdict));
      return verdict;
    };
  }
  ABSL_RETURN_IF_ERROR(RunEpochs(partners, role, own, context));

  Top& top = own.part.top.value();
  Trained trained = {.best_epoch = role.judge ? own.part.step / own.schedule.steps_per_epoch() : 0};
  if (validation) {
    if (job.judging.calibrate)
      top.calibration = Calibration::Fit(top.LogProbabilities(validation->output), labels);
    ABSL_ASSIGN_OR_RETURN(trained.validation,
                          MetricsOf(top, validation->output, targets.validation, labels));
    trained.validation_scores = top.Scores(validation->output);
    trained.absences = validation->absences.Judge(labels);
  }
  PartnerSample sample = validation ? validation->partners : PartnerSample();
  if (!split.test.empty()) {
    absl::StatusOr<Scored> test = ScoreRows(own, own.test_input, split.test, kExactWire);
    const absl::Status status = test.ok() && !AllFinite(test->output)
                                    ? Error(Cause::kDiverged, "a score is not finite.")
                                    : test.status();
    if (!status.ok()) return Diverged(status, "after", own.part.step, own.schedule);
    trained.test_scores = top.Scores(test->output);
    if (!validation) sample = test->partners;
  }
  if (context.round == 0) {
    top.typical_cuts = sample.Means();
    Explain(own, data, split, context.reporter, [&](const HeldOut& held_out) {
      return LeadersImportances(own.part, held_out, sample);
    });
  }
  trained.part = std::move(own.part);
  return trained;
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
  if (context.round == 0) {
    Explain(own, data, split, context.reporter, [&](const HeldOut& held_out) {
      return PartnersImportances(context.self, own.part.bottom.value(), held_out);
    });
  }
  return std::move(own.part);
}

TrainContext TrialReporter::Context(int64_t round, const WarmStart* start) {
  return {job_.self,
          job_.job_id,
          job_.secret,
          *this,
          job_.checkpoints,
          job_.alignments,
          job_.stop,
          start ? *start : job_.start,
          job_.admit,
          job_.checkpoint_interval,
          job_.notary,
          job_.spend,
          round};
}

void TrialReporter::Advance(v1::JobState state, const v1::Progress& progress) {
  v1::Progress named = progress;
  named.set_trial(name_);
  job_.reporter.Advance(state, named);
}

}  // namespace cleave
