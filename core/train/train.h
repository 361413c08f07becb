// Split training, one function for each role. In a step, every partner sends its cut and gets back
// the loss's gradient for it, so the weights are those of the unsplit network on pooled columns.
// After the job's model come any that only judge it (trials.h).
// At the end each partner saves its part and says so; then the leader saves its own.
//
// Both start where joining.h ends. After a break they are called again, and go on from a checkpoint
// (coordinator.h) to the same result. Neither function closes its links. The caller does, with
// FarewellFor the result.
#pragma once

#include "core/job/assignment.h"
#include "core/link/link.h"
#include "core/train/context.h"

namespace cleave {

// OUT_OF_RANGE: training diverged. The message names the step.
absl::Status LeadTraining(Links partners, const Job& job, const PartyData& given,
                          const TrainContext& context);

absl::Status PartnerTraining(Link& leader, const Assignment& assignment, const PartyData& data,
                             const TrainContext& context);

}  // namespace cleave
