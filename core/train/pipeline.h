// Pipelining: how many batches are in flight. A partner sends the activations of `depth` steps
// before it awaits the first gradient, so its gradients are depth - 1 updates old. The leader still
// runs one step at a time.
#pragma once

#include "core/link/link.h"
#include "core/train/context.h"

namespace cleave {

struct TrainingSession;

struct PipelineConfig {
  // Returns the next step count after `step` at which the pipeline drains, unless the epoch ends
  // first. Both count within the epoch. A checkpoint can be saved only when the pipeline is
  // drained.
  int64_t NextDrain(int64_t step) const;

  // The factor on a partner's learning rate. `progress` is the fraction of all steps that are done.
  double LrScale(double progress, const Optimizer& optimizer) const;

  // At most the number of steps in an epoch.
  int64_t depth = 1;
  // The job's partner_lr_scale.
  std::optional<double> lr_scale;
  WireFormat wire = kExactWire;
};

// Measured times in seconds, for the slowest partner.
struct LinkMeasure {
  double round_trip;
  // To send one batch, one way.
  double transfer;
  // To compute one step, at the slowest party.
  double compute;
};

// The least depth that keeps the link or the slowest party busy, up to 32.
int64_t DepthFor(const LinkMeasure& measure);

// These two agree on the depth and save it. If it is `auto` and not yet saved, they first measure
// the links.
absl::StatusOr<PipelineConfig> LeadPipelineSetup(Links partners, const ExchangeSettings& settings,
                                                 const TrainingSession& own,
                                                 const TrainContext& context);

// INVALID_ARGUMENT: that many batches in flight would exceed one of this party's limits.
absl::StatusOr<PipelineConfig> PartnerPipelineSetup(Link& leader, const ExchangeSettings& settings,
                                                    const TrainingSession& own,
                                                    const TrainContext& context);

}  // namespace cleave
