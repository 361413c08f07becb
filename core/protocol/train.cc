#include "core/protocol/train.h"

#include <chrono>
#include <functional>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/protocol/frames.h"
#include "core/protocol/scoring.h"
#include "core/protocol/setup.h"
#include "core/protocol/step.h"

namespace cleave {
namespace {

absl::StatusOr<Metrics> LeadValidation(Links partners, const Top& top, const Prepared& own,
                                       const at::Tensor& labels) {
  if (labels.numel() == 0) return Metrics();
  ABSL_ASSIGN_OR_RETURN(const at::Tensor output, LeadScoring(partners, top, own.part.bottom,
                                                             own.validation_input, labels.numel()));
  ABSL_ASSIGN_OR_RETURN(const double loss, top.model.MeanLoss(output, labels));
  Metrics metrics = Quality(top.task, Scores(top.task, top.model, output), labels);
  metrics.emplace(metrics.begin(), "loss", loss);
  return metrics;
}

// What differs between the roles within an epoch. A partner has no loss and no metrics to give.
struct Role {
  std::function<absl::StatusOr<StepResult>(const Step&)> step;
  std::function<absl::StatusOr<Metrics>()> validate;
};

Traffic TotalTraffic(Links links) {
  Traffic total;
  for (const Link* link : links) {
    total.sent += link->traffic().sent;
    total.received += link->traffic().received;
  }
  return total;
}

// Runs one epoch's steps, and fills in the record's steps, seconds and loss.
absl::Status RunSteps(const Role& role, Prepared& own, const TrainContext& context,
                      v1::Epoch& record) {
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
    ABSL_ASSIGN_OR_RETURN(const StepResult result,
                          role.step({own.part.step, rows, key.Fold(own.part.step)}));
    progress.set_done(++own.part.step);
    own.skipped_steps += result.skipped ? 1 : 0;
    if (result.loss) {
      loss_sum += *result.loss * static_cast<double>(rows.numel());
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
absl::Status ReportSkips(const Prepared& own, Reporter& reporter) {
  if (own.skipped_steps == 0) return absl::OkStatus();
  if (own.skipped_steps == own.part.step) {
    return Shareable(Refused("a gradient overflowed float16 in every step, so nothing was learnt. ",
                             "Train for more steps, or use precision: bfloat16."));
  }
  reporter.Note(absl::StrCat("A gradient overflowed float16 in ", WithCommas(own.skipped_steps),
                             " of ", Counted(own.part.step, "step"),
                             ", which every party skipped."));
  return absl::OkStatus();
}

// Returns the finished model's validation metrics.
absl::StatusOr<Metrics> RunEpochs(Links links, const Role& role, Prepared& own,
                                  const TrainContext& context) {
  if (own.schedule.epochs() == 0) return role.validate();
  Metrics metrics;
  for (int64_t epoch = 1; epoch <= own.schedule.epochs(); ++epoch) {
    const Traffic before = TotalTraffic(links);
    v1::Epoch record;
    record.set_epoch(epoch);
    ABSL_RETURN_IF_ERROR(RunSteps(role, own, context, record));
    ABSL_ASSIGN_OR_RETURN(metrics, role.validate());
    AddMetrics(metrics, *record.mutable_validation());
    const Traffic after = TotalTraffic(links);
    record.set_bytes_sent(after.sent - before.sent);
    record.set_bytes_received(after.received - before.received);
    ABSL_RETURN_IF_ERROR(context.reporter.EpochEnded(record));
  }
  ABSL_RETURN_IF_ERROR(ReportSkips(own, context.reporter));
  return metrics;
}

absl::Status Diverged(const absl::Status& cause, int64_t steps) {
  const std::string what = absl::StrCat("training diverged after ", steps, " steps");
  return WithPeerMessage(
      Error(cause.code(), what, ": ", cause.message(),
            " Lower the optimizer's lr, and use preprocess: auto so that the inputs are scaled."),
      absl::StrCat(what, "."));
}

}  // namespace

absl::Status LeadTraining(Links partners, const Job& job, const PartyData& data,
                          const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(Prepared own, LeadSetup(partners, job, data, context));
  Top& top = own.part.top.value();
  const at::Tensor train_labels = data.labels.Gather(own.split.train);
  const at::Tensor validation_labels = data.labels.Gather(own.split.validation);
  const Role role = {
      .step =
          [&](const Step& step) {
            return LeaderStep(partners, top, own.part.bottom, own.train_input, train_labels, step);
          },
      .validate = [&] { return LeadValidation(partners, top, own, validation_labels); },
  };
  const absl::StatusOr<Metrics> metrics = RunEpochs(partners, role, own, context);
  if (absl::IsOutOfRange(metrics.status())) return Diverged(metrics.status(), own.part.step);
  ABSL_RETURN_IF_ERROR(metrics.status());
  context.reporter.Validated(*metrics);

  const int64_t step = own.part.step;
  for (Link* partner : partners) {
    ABSL_RETURN_IF_ERROR(AwaitNumber(*partner, Frame::kSaved, step, step).status());
  }
  ABSL_RETURN_IF_ERROR(
      context.checkpoints.SaveSplit(IdsOf(data.dataset, own.split, context.start.split)));
  ABSL_RETURN_IF_ERROR(context.checkpoints.SavePart(step, EncodePart(own.part)));
  // The model is whole now, so a partner that has just gone away does not fail the job.
  for (Link* partner : partners) SendNumber(*partner, Frame::kFinished, step).IgnoreError();
  return absl::OkStatus();
}

absl::Status PartnerTraining(Link& leader, const Assignment& assignment, const PartyData& data,
                             const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(Prepared own, PartnerSetup(leader, assignment, data, context));
  Model& bottom = own.part.bottom.value().model;
  const Role role = {
      .step = [&](const Step& step) { return PartnerStep(leader, bottom, own.train_input, step); },
      .validate = [&]() -> absl::StatusOr<Metrics> {
        if (!own.split.validation.empty()) {
          ABSL_RETURN_IF_ERROR(PartnerScoring(leader, bottom, own.validation_input));
        }
        return Metrics();
      },
  };
  ABSL_RETURN_IF_ERROR(RunEpochs(std::array{&leader}, role, own, context).status());

  const int64_t step = own.part.step;
  ABSL_RETURN_IF_ERROR(context.checkpoints.SavePart(step, EncodePart(own.part)));
  ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kSaved, step));
  return AwaitNumber(leader, Frame::kFinished, step, step).status();
}

}  // namespace cleave
