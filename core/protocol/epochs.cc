#include "core/protocol/epochs.h"

#include <chrono>

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

Traffic TotalTraffic(Links links) {
  Traffic total;
  for (const Link* link : Present(links)) {
    total.sent += link->traffic().sent;
    total.received += link->traffic().received;
  }
  return total;
}

// Runs one epoch's steps, and fills in the record's steps, seconds and loss.
absl::Status RunSteps(const Role& role, Prepared& own, const TrainContext& context,
                      v1::Epoch& record, int64_t& skipped) {
  v1::Progress progress;
  progress.set_total(own.schedule.steps());
  progress.set_epoch(record.epoch());
  progress.set_epochs(own.schedule.epochs());
  const Key key = own.key.Fold("steps").Fold(record.epoch());
  const auto start = std::chrono::steady_clock::now();
  double loss_sum = 0;
  double rows_seen = 0;
  for (const at::Tensor& rows : own.schedule.Batches(record.epoch())) {
    if (context.stop.stop_requested()) return Stopped();
    const absl::StatusOr<StepResult> result =
        role.step({own.part.step, rows, key.Fold(own.part.step)});
    if (!result.ok()) return Diverged(result.status(), "at", own.part.step + 1, own.schedule);
    progress.set_done(++own.part.step);
    skipped += result->skipped ? 1 : 0;
    if (const std::optional<double> loss = result->loss) {
      loss_sum += *loss * static_cast<double>(rows.numel());
      rows_seen += static_cast<double>(rows.numel());
      progress.set_loss(loss_sum / rows_seen);
    }
    context.reporter.Advance(v1::JOB_STATE_TRAINING, progress);
  }
  record.set_seconds(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  record.set_steps(own.schedule.steps_per_epoch());
  if (progress.has_loss()) record.set_train_loss(progress.loss());
  return absl::OkStatus();
}

// In float16, a few are usual while the scaler finds its level.
absl::Status ReportSkips(int64_t skipped, int64_t steps, Reporter& reporter) {
  if (skipped == 0) return absl::OkStatus();
  if (skipped == steps) {
    return Shareable(Refused("a gradient overflowed float16 in every step, so nothing was learnt. ",
                             "Train for more steps, or use precision: bfloat16."));
  }
  reporter.Note(absl::StrCat("A gradient overflowed float16 in ", WithCommas(skipped), " of ",
                             Counted(steps, "step"), ", which every party skipped."));
  return absl::OkStatus();
}

}  // namespace

absl::Status Diverged(const absl::Status& cause, std::string_view when, int64_t step,
                      const Schedule& schedule) {
  if (!absl::IsOutOfRange(cause)) return cause;
  const int64_t epoch = (step + schedule.steps_per_epoch() - 1) / schedule.steps_per_epoch();
  const std::string what =
      absl::StrCat("training diverged ", when, " step ", step, ", in epoch ", epoch);
  return WithPeerMessage(
      Error(cause.code(), what, ": ", cause.message(),
            " Lower the optimizer's lr, and use preprocess: auto so that the inputs are scaled."),
      absl::StrCat(what, "."));
}

absl::Status RunEpochs(Links links, const Role& role, Prepared& own, const TrainContext& context) {
  if (own.schedule.epochs() == 0) return role.validate().status();
  int64_t skipped = 0;
  std::string best;
  Verdict verdict;
  for (int64_t epoch = 1; epoch <= own.schedule.epochs() && !verdict.last; ++epoch) {
    const Traffic before = TotalTraffic(links);
    v1::Epoch record;
    record.set_epoch(epoch);
    ABSL_RETURN_IF_ERROR(RunSteps(role, own, context, record, skipped));
    const absl::StatusOr<Metrics> metrics = role.validate();
    if (!metrics.ok()) return Diverged(metrics.status(), "after", own.part.step, own.schedule);
    AddMetrics(*metrics, *record.mutable_validation());
    if (role.judge) {
      ABSL_ASSIGN_OR_RETURN(verdict, role.judge(record));
    }
    if (verdict.best) best = EncodePart(own.part);
    const Traffic after = TotalTraffic(links);
    record.set_bytes_sent(after.sent - before.sent);
    record.set_bytes_received(after.received - before.received);
    ABSL_RETURN_IF_ERROR(context.reporter.EpochEnded(record));
  }
  ABSL_RETURN_IF_ERROR(ReportSkips(skipped, own.part.step, context.reporter));
  if (best.empty() || verdict.best) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(own.part, DecodePart(best, context.job_id));
  return absl::OkStatus();
}

absl::StatusOr<Verdict> Stopper::Judge(const v1::Epoch& epoch) {
  const auto metric = std::ranges::find(epoch.validation(), rule_.metric, &v1::Metric::name);
  if (rule_.validates() && metric == epoch.validation().end()) {
    return Invalid("train.early_stopping: the validation rows all have one label, so they have no ",
                   rule_.metric, ". Hold out more rows, or stop on the loss.");
  }
  double value = rule_.validates() ? metric->value() : epoch.train_loss();
  if (LowerIsBetter(rule_.metric)) value = -value;
  if (best_epoch_ > 0 && value <= best_ + rule_.min_delta) {
    return Verdict{.last = epoch.epoch() - best_epoch_ >= rule_.patience};
  }
  best_ = value;
  best_epoch_ = epoch.epoch();
  return Verdict{.best = true};
}

}  // namespace cleave
