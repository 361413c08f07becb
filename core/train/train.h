// A whole training job, with one function for each role. The parties align their rows (matching.h),
// the leader splits them (split/split.h), and they train the main model (fit.h), followed by any
// extra models that evaluate it (trials.h). At the end, each partner saves its part and confirms
// it, and then the leader saves its own.
//
// In each step (step.h), every partner sends its activations and receives the loss's gradient for
// them. So in exact mode, the weights are those of the unsplit network on the pooled columns.
//
// Call both functions after admission (core/session/admission.h). After an interruption, call them
// again: they resume from a checkpoint (core/checkpoint/coordinator.h) and reach the same result.
// Neither closes its links. The caller does that, with FarewellFor(result).
#pragma once

#include "core/job/assignment.h"
#include "core/link/link.h"
#include "core/train/context.h"

namespace cleave {

// OUT_OF_RANGE: training diverged. The message names the step.
absl::Status LeadTraining(Links partners, const Job& written, const PartyData& given,
                          const TrainContext& context);

absl::Status PartnerTraining(Link& leader, const Assignment& assignment, const PartyData& data,
                             const TrainContext& context);

}  // namespace cleave
