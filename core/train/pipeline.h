// How many batches are in flight. A partner sends the cuts of `depth` steps before it awaits the
// first one's error, so its gradients are depth - 1 updates old. The leader takes each step in
// turn.
#pragma once

#include "core/link/link.h"
#include "core/train/context.h"

namespace cleave {

struct TrainingSession;

struct PipelineConfig {
  // For a step, counted within its epoch: where the pipeline next runs empty, unless the epoch ends
  // first. Only there can a checkpoint be saved.
  int64_t NextDrain(int64_t step) const;

  // What a partner's learning rate is multiplied by, once that share of the job's steps is done.
  double LrScale(double progress, const Optimizer& optimizer) const;

  // At most the steps of an epoch.
  int64_t depth = 1;
  // The job's partner_lr_scale.
  std::optional<double> lr_scale;
  WireFormat wire = kExactWire;
};

// In seconds, for the slowest partner.
struct LinkMeasure {
  double round_trip;
  // Of one batch, one way.
  double transfer;
  // Of one step, at the slowest party.
  double compute;
};

// The least depth that keeps the link or the slowest party busy, up to 32.
int64_t DepthFor(const LinkMeasure& measure);

// Both settle the depth, measuring the links if it is `auto` and not yet saved, and save it.
absl::StatusOr<PipelineConfig> LeadPipelineSetup(Links partners, const ExchangeSettings& settings,
                                                 const TrainingSession& own,
                                                 const TrainContext& context);

// INVALID_ARGUMENT: that many passes of its model would be above a limit.
absl::StatusOr<PipelineConfig> PartnerPipelineSetup(Link& leader, const ExchangeSettings& settings,
                                                    const TrainingSession& own,
                                                    const TrainContext& context);

}  // namespace cleave
