#include "core/train/pipeline.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "ATen/ops/arange.h"
#include "ATen/ops/zeros.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/job/plan.h"
#include "core/link/frames.h"
#include "core/train/setup.h"

namespace cleave {
namespace {

constexpr int kTries = 3;
constexpr size_t kLargestProbe = 128 << 10;
// The time of a whole step (forward, backward and update) as a multiple of the forward pass.
constexpr double kStepOverForward = 3;

absl::StatusOr<double> LeastSeconds(const std::function<absl::Status()>& work) {
  double least = std::numeric_limits<double>::infinity();
  for (int i = 0; i < kTries; ++i) {
    const Stopwatch watch;
    ABSL_RETURN_IF_ERROR(work());
    least = std::min(least, watch.seconds());
  }
  return least;
}

absl::StatusOr<double> StepSeconds(const TrainingSession& own) {
  const int64_t rows = own.schedule.batch_rows();
  const Part& part = own.part;
  ABSL_ASSIGN_OR_RETURN(const CutsAt cuts,
                        part.bottom ? own.train_input.CutsBy(*part.bottom) : CutsAt());
  ABSL_ASSIGN_OR_RETURN(const double forward, LeastSeconds([&]() -> absl::Status {
                          if (cuts)
                            ABSL_RETURN_IF_ERROR(cuts(at::arange(rows, at::kLong)).status());
                          if (!part.top) return absl::OkStatus();
                          const int64_t width = part.top->model.network().input().shape[1];
                          return part.top->model.Predict({at::zeros({rows, width})}).status();
                        }));
  return kStepOverForward * forward;
}

struct Room {
  int64_t depth;
  // The limit that prevents a greater depth.
  std::string limit;
};

// Each pass in flight holds its activations and the weights that it ran with. Also, a link buffers
// only `tensor_bytes` of gradients while it waits to send activations: beyond that, the two sides
// would deadlock.
absl::StatusOr<Room> RoomInFlight(const TrainingSession& own, WireFormat wire) {
  const ModelDefinition& bottom = own.part.bottom.value().model.definition();
  ABSL_ASSIGN_OR_RETURN(double values, WidestRow(bottom, own.train_input.steps()));
  values *= static_cast<double>(own.schedule.batch_rows());
  for (const auto& [name, model] : own.part.Models()) {
    values += static_cast<double>(model->network().root().Parameters());
  }
  const size_t bytes =
      WireBytes(wire.kind, own.schedule.batch_rows(), own.part.bottom.value().width());
  const double passes = static_cast<double>(CurrentLimits().activations) / values;
  const double gradients =
      static_cast<double>(CurrentLimits().tensor_bytes) / static_cast<double>(bytes);
  return Room{static_cast<int64_t>(
                  std::clamp<double>(std::min(passes, gradients), 1, ExchangeSettings::kDeepest)),
              passes <= gradients ? LimitText(&Limits::activations, "values")
                                  : LimitText(&Limits::tensor_bytes, "bytes")};
}

absl::StatusOr<double> EchoSeconds(Links partners, size_t bytes) {
  return LeastSeconds([&]() -> absl::Status {
    for (Link* partner : partners) {
      ABSL_RETURN_IF_ERROR(SendBytes(*partner, Frame::kEcho, std::string(bytes, '\0')));
    }
    for (Link* partner : partners) {
      ABSL_RETURN_IF_ERROR(AwaitBytes(*partner, Frame::kEcho, bytes).status());
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<int64_t> MeasureDepth(Links partners, WireFormat wire, const TrainingSession& own) {
  for (Link* partner : partners) ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kDepth, 0));
  LinkMeasure measure = {};
  ABSL_ASSIGN_OR_RETURN(measure.compute, StepSeconds(own));
  int64_t most = (own.schedule.steps_per_epoch() + 1) / 2;
  for (Link* partner : partners) {
    ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(*partner, Frame::kCapacity));
    measure.compute = std::max(measure.compute, frame.capacity().step_seconds());
    most = std::clamp<int64_t>(frame.capacity().most_depth(), 1, most);
  }
  size_t batch = 1;
  for (const Member& partner : own.part.top.value().Partners()) {
    batch = std::max(batch, WireBytes(wire.kind, own.schedule.batch_rows(), partner.cut_width));
  }
  const size_t probe = std::min(batch, kLargestProbe);
  ABSL_ASSIGN_OR_RETURN(measure.round_trip, EchoSeconds(partners, 1));
  ABSL_ASSIGN_OR_RETURN(const double loaded, EchoSeconds(partners, probe));
  measure.transfer = std::max(loaded - measure.round_trip, 0.0) / 2 * static_cast<double>(batch) /
                     static_cast<double>(probe);
  return std::min(DepthFor(measure), most);
}

absl::Status BeMeasured(Link& leader, int64_t most_depth, const TrainingSession& own) {
  Frame frame;
  ABSL_ASSIGN_OR_RETURN(const double seconds, StepSeconds(own));
  frame.mutable_capacity()->set_step_seconds(seconds);
  frame.mutable_capacity()->set_most_depth(most_depth);
  for (int i = 0; i < 2 * kTries; ++i) {
    ABSL_RETURN_IF_ERROR(leader.Send(frame));
    ABSL_ASSIGN_OR_RETURN(frame, Await(leader, Frame::kEcho));
    if (frame.echo().size() > kLargestProbe) return Violation(leader, "too large an echo");
  }
  return leader.Send(frame);
}

absl::StatusOr<PipelineConfig> SettlePipeline(int64_t depth, const ExchangeSettings& settings,
                                              const TrainingSession& own,
                                              const TrainContext& context) {
  if (context.checkpoints.Depth() != depth) {
    ABSL_RETURN_IF_ERROR(context.checkpoints.SaveDepth(depth));
  }
  return PipelineConfig{std::min(depth, own.schedule.steps_per_epoch()), settings.partner_lr_scale,
                        settings.wire};
}

}  // namespace

// A drain costs a round trip, which is about `depth` steps.
int64_t PipelineConfig::NextDrain(int64_t step) const {
  const int64_t span = depth == 1 ? 1 : 32 * depth;
  return (step / span + 1) * span;
}

// Stale gradients need a lower rate, but a partner that learns slowly from the start leaves the
// leader to overfit its own columns. An adaptive optimizer bounds its own steps, so it can afford
// the full rate at first.
double PipelineConfig::LrScale(double progress, const Optimizer& optimizer) const {
  if (depth == 1) return 1;
  const double last = 1 / std::sqrt(depth);
  return lr_scale.value_or(optimizer.adaptive ? std::lerp(1, last, progress) : last);
}

int64_t DepthFor(const LinkMeasure& measure) {
  // Below a millisecond, what a pipeline gains is not worth its staleness.
  const double period = std::max({measure.transfer, measure.compute, 1e-3});
  const double away = measure.round_trip + 2 * measure.transfer;
  return static_cast<int64_t>(std::min(1 + away / period, 32.0));
}

absl::StatusOr<PipelineConfig> LeadPipelineSetup(Links partners, const ExchangeSettings& settings,
                                                 const TrainingSession& own,
                                                 const TrainContext& context) {
  if (settings.pipeline != ExchangeSettings::kAuto) {
    return SettlePipeline(settings.pipeline, settings, own, context);
  }
  const std::vector<Link*> present = Present(partners);
  int64_t depth = context.checkpoints.Depth();
  if (depth == 0) {
    ABSL_ASSIGN_OR_RETURN(depth, MeasureDepth(present, settings.wire, own));
  }
  ABSL_ASSIGN_OR_RETURN(const PipelineConfig pipeline,
                        SettlePipeline(depth, settings, own, context));
  context.reporter.Note(absl::StrCat("For this link, auto chose pipeline: ", depth, "."));
  for (Link* partner : present) ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kDepth, depth));
  return pipeline;
}

absl::StatusOr<PipelineConfig> PartnerPipelineSetup(Link& leader, const ExchangeSettings& settings,
                                                    const TrainingSession& own,
                                                    const TrainContext& context) {
  ABSL_ASSIGN_OR_RETURN(const Room room, RoomInFlight(own, settings.wire));
  const int64_t most = room.depth;
  int64_t depth = settings.pipeline;
  if (depth == ExchangeSettings::kAuto) {
    ABSL_ASSIGN_OR_RETURN(depth, AwaitNumber(leader, Frame::kDepth, 0, ExchangeSettings::kDeepest));
  }
  if (depth == 0) {
    ABSL_RETURN_IF_ERROR(BeMeasured(leader, most, own));
    ABSL_ASSIGN_OR_RETURN(depth, AwaitNumber(leader, Frame::kDepth, 1, most));
  }
  if (std::min(depth, own.schedule.steps_per_epoch()) > most) {
    return OverLimit("train.pipeline: ", depth, " batches in flight would hold more than ",
                     room.limit, ". Use at most ", most, ", or auto.");
  }
  return SettlePipeline(depth, settings, own, context);
}

}  // namespace cleave
