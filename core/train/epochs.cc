#include "core/train/epochs.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/train/averaging.h"
#include "core/train/timing.h"

namespace cleave {
namespace {

double Waited(Links links) {
  double waited = 0;
  for (const Link* link : links) waited += link ? link->traffic().waited : 0;
  return waited;
}

std::vector<Traffic> TrafficOf(Links links) {
  std::vector<Traffic> traffic;
  for (const Link* link : links) traffic.push_back(link ? link->traffic() : Traffic());
  return traffic;
}

// Runs the epochs of one attempt.
class EpochRunner {
 public:
  EpochRunner(Links links, const Role& role, TrainingSession& own,
              CheckpointCoordinator& coordinator, const TrainContext& context)
      : links_(links),
        role_(role),
        own_(own),
        coordinator_(coordinator),
        context_(context),
        counted_(TrafficOf(links)) {}

  // Runs the remaining steps of the current epoch.
  absl::Status Run() {
    const Schedule& schedule = own_.schedule;
    const int64_t epoch = own_.part.step / schedule.steps_per_epoch() + 1;
    context_.reporter.Advance(v1::JOB_STATE_TRAINING, ProgressIn(epoch));
    const at::Tensor order = schedule.Order(epoch);
    const Key key = own_.key.Fold("steps").Fold(epoch);
    const int64_t count = schedule.steps_per_epoch();
    const int64_t rows = schedule.batch_rows();
    std::deque<at::Tensor> batches;
    for (int64_t i = own_.part.step % count; i < count; ++i, batches.pop_front()) {
      if (context_.stop.stop_requested()) return Stopped();
      for (int64_t j = i + std::ssize(batches); j <= std::min(i + own_.pace.depth, count - 1); ++j)
        batches.push_back(order.slice(0, j * rows, (j + 1) * rows));
      const bool last = i + 1 == count;
      const int64_t undrained = std::min(own_.pace.NextDrain(i), count) - i;
      ABSL_ASSIGN_OR_RETURN(const bool checkpoint,
                            RunStep(epoch, {own_.part.step, batches, undrained, key,
                                            undrained == 1 && coordinator_.Due(last)}));
      if (last) ABSL_RETURN_IF_ERROR(EndEpoch(epoch));
      if (!checkpoint) continue;
      CountTraffic();
      ABSL_RETURN_IF_ERROR(own_.runner->Fetch(own_.part));
      ABSL_RETURN_IF_ERROR(coordinator_.Save());
      counted_ = TrafficOf(links_);
    }
    return absl::OkStatus();
  }

 private:
  v1::Progress ProgressIn(int64_t epoch) const {
    v1::Progress progress;
    progress.set_done(own_.part.step);
    progress.set_total(own_.schedule.steps());
    progress.set_epoch(epoch);
    progress.set_epochs(own_.schedule.epochs());
    return progress;
  }

  // Returns whether a checkpoint is to follow.
  absl::StatusOr<bool> RunStep(int64_t epoch, const Step& step) {
    const Stopwatch watch;
    const double waited = Waited(links_);
    TrainingProgress& progress = coordinator_.progress();
    const absl::StatusOr<StepResult> result = role_.step(step, progress);
    if (!result.ok()) return Diverged(result.status(), "at", step.number + 1, own_.schedule);
    ++own_.part.step;
    if (result->withheld) {
      context_.reporter.Note(
          "The model refused some rows, or gave activations that are not finite. Under cut_noise "
          "the leader is not told: they were sent as noise alone, and their batches taught "
          "nothing.");
    }
    if (own_.schedule.averages()) own_.runner->Average(own_.part, own_.schedule.steps_per_epoch());
    v1::Progress report = ProgressIn(epoch);
    progress.skipped += result->skipped ? 1 : 0;
    TrainingProgress::Sums& sums = progress.sums;
    if (const std::optional<double> loss = result->loss) {
      const auto rows = static_cast<double>(step.batches[0].numel());
      sums.loss += *loss * rows;
      sums.rows += rows;
      report.set_loss(sums.loss / sums.rows);
    }
    context_.reporter.Advance(v1::JOB_STATE_TRAINING, report);
    progress.waited += Waited(links_) - waited;
    const double seconds = watch.seconds();
    sums.seconds += seconds;
    progress.seconds += seconds;
    stepped_ += seconds;
    if (progress.seconds > timed_ + 0.25) {
      timed_ = progress.seconds;
      ReportTiming();
    }
    return result->checkpoint;
  }

  void ReportTiming() {
    v1::Timing timing = TimingOf(context_.self, own_, coordinator_.progress());
    own_.runner->AddTiming(stepped_, timing);
    context_.reporter.Timed(timing);
  }

  absl::Status EndEpoch(int64_t epoch) {
    TrainingProgress& progress = coordinator_.progress();
    v1::Epoch record;
    record.set_epoch(epoch);
    record.set_steps(own_.schedule.steps_per_epoch());
    record.set_seconds(progress.sums.seconds);
    if (progress.sums.rows > 0) record.set_train_loss(progress.sums.loss / progress.sums.rows);
    const Stopwatch watch;
    ABSL_RETURN_IF_ERROR(own_.runner->Recall(own_.part));
    SwapAverage(own_.part);
    const absl::StatusOr<Metrics> metrics = role_.validate(own_.pace.wire);
    SwapAverage(own_.part);
    record.set_validation_seconds(watch.seconds());
    if (!metrics.ok()) return Diverged(metrics.status(), "after", own_.part.step, own_.schedule);
    AddMetrics(*metrics, *record.mutable_validation());
    ABSL_ASSIGN_OR_RETURN(const Verdict verdict,
                          role_.judge ? role_.judge(record, progress) : Verdict());
    CountTraffic();
    record.set_bytes_sent(progress.sums.bytes_sent);
    record.set_bytes_received(progress.sums.bytes_received);
    progress.sums = {};
    ReportTiming();
    progress.stopped = verdict.last;
    if (verdict.best) {
      progress.best_value = verdict.value;
      coordinator_.MarkBest();
    }
    if (own_.part.step < own_.schedule.steps() && !verdict.last) TestLeakageIfDue(progress.seconds);
    return context_.reporter.EpochEnded(record);
  }

  // Before the final one, leakage tests may take at most 2% of the `seconds` spent training.
  void TestLeakageIfDue(double seconds) {
    if (!role_.audit || 50 * (leakage_seconds_ + last_leakage_seconds_) > seconds) return;
    const Stopwatch watch;
    context_.reporter.Audited(role_.audit());
    leakage_seconds_ += last_leakage_seconds_ = watch.seconds();
  }

  void CountTraffic() {
    const std::vector<Traffic> before = std::exchange(counted_, TrafficOf(links_));
    TrainingProgress& progress = coordinator_.progress();
    progress.sent.resize(before.size());
    progress.received.resize(before.size());
    for (size_t i = 0; i < before.size(); ++i) {
      const int64_t sent = counted_[i].sent - before[i].sent;
      const int64_t received = counted_[i].received - before[i].received;
      progress.sums.bytes_sent += sent;
      progress.sums.bytes_received += received;
      progress.sent[i] += sent;
      progress.received[i] += received;
    }
  }

  Links links_;
  const Role& role_;
  TrainingSession& own_;
  CheckpointCoordinator& coordinator_;
  const TrainContext& context_;
  std::vector<Traffic> counted_;
  // The time of this attempt's steps.
  double stepped_ = 0;
  double timed_ = 0;
  double leakage_seconds_ = 0;
  // How long the latest leakage test took. It starts as a guess.
  double last_leakage_seconds_ = 0.05;
};

// In float16, a few skipped steps are normal while the loss scaler settles.
absl::Status ReportSkips(int64_t skipped, int64_t steps, Reporter& reporter) {
  if (skipped == 0) return absl::OkStatus();
  if (skipped == steps) {
    return WithCause(
        Cause::kDiverged,
        Shareable(Refused("a gradient overflowed float16 in every step, so nothing was learnt. ",
                          "Train for more steps, or use precision: bfloat16.")));
  }
  reporter.Note(absl::StrCat("A gradient overflowed float16 in ", WithCommas(skipped), " of ",
                             Counted(steps, "step"), ", which were skipped."));
  return absl::OkStatus();
}

}  // namespace

absl::Status Diverged(const absl::Status& cause, std::string_view when, int64_t step,
                      const Schedule& schedule) {
  // A peer that has diverged reports it with this code too.
  if (!absl::IsOutOfRange(cause)) return cause;
  const int64_t epoch = (step + schedule.steps_per_epoch() - 1) / schedule.steps_per_epoch();
  const std::string what =
      absl::StrCat("training diverged ", when, " step ", step, ", in epoch ", epoch);
  return WithPeerMessage(
      Error(Cause::kDiverged, what, ": ", cause.message(),
            " Lower the optimizer's lr, and use preprocess: auto so that the inputs are scaled."),
      absl::StrCat(what, "."));
}

absl::Status RunEpochs(Links links, const Role& role, TrainingSession& own,
                       const TrainContext& context) {
  CheckpointCoordinator coordinator(links, own.part, CheckpointSettingsOf(context));
  ABSL_RETURN_IF_ERROR(coordinator.Resume(own.schedule.steps()));
  if (role.begin) ABSL_RETURN_IF_ERROR(role.begin());
  const int64_t first_step = own.part.step;
  EpochRunner runner(links, role, own, coordinator, context);
  while (own.part.step < own.schedule.steps() && !coordinator.progress().stopped) {
    ABSL_RETURN_IF_ERROR(runner.Run());
  }
  ABSL_RETURN_IF_ERROR(
      ReportSkips(coordinator.progress().skipped, own.part.step, context.reporter));
  if (role.audit && own.part.step > 0) context.reporter.Audited(role.audit());
  const bool validated = own.part.step > first_step && own.pace.wire.exact();
  ABSL_ASSIGN_OR_RETURN(const bool went_back, coordinator.RestoreBest());
  SwapAverage(own.part);
  own.part.average.clear();
  own.part.ahead.clear();
  own.part.tape.clear();
  return validated && !went_back ? absl::OkStatus() : role.validate(kExactWire).status();
}

absl::StatusOr<Verdict> JudgeEpoch(const EarlyStopping& rule, const v1::Epoch& epoch,
                                   const TrainingProgress& progress) {
  const auto metric = std::ranges::find(epoch.validation(), rule.metric, &v1::Metric::name);
  if (rule.validates() && metric == epoch.validation().end()) {
    return Invalid("train.early_stopping: the validation rows all have one label, so they have no ",
                   rule.metric, ". Hold out more rows, or stop on the loss.");
  }
  double value = rule.validates() ? metric->value() : epoch.train_loss();
  if (LowerIsBetter(rule.metric)) value = -value;
  if (progress.best_step == 0 || value > progress.best_value + rule.min_delta) {
    return Verdict{.best = true, .value = value};
  }
  return Verdict{.last = epoch.epoch() - progress.best_step / epoch.steps() >= rule.patience};
}

}  // namespace cleave
