// Everything before the first training step: the parties align their rows, the leader draws the
// split, each fits its preprocessing and builds its models, and partners say how wide their cuts
// are. Bad input that takes the tables to notice is found here.
#pragma once

#include <optional>

#include "core/job/columns.h"
#include "core/protocol/context.h"
#include "core/protocol/link.h"
#include "core/protocol/part.h"
#include "core/protocol/schedule.h"

namespace cleave {

// A party that is ready to train.
struct Prepared {
  Split split;
  Schedule schedule;
  // This party's secret key for the job.
  Key key;
  // A partner's has a bottom, and the leader's has a top.
  Part part;
  // The bottom model's input for each side of the split. Undefined if there is no bottom model.
  Value train_input;
  Value validation_input;
  int64_t skipped_steps = 0;
};

// Starts with the invitations.
absl::StatusOr<Prepared> LeadSetup(Links partners, const Job& job, const PartyData& data,
                                   const TrainContext& context);

// Starts after the invitation has been accepted.
absl::StatusOr<Prepared> PartnerSetup(Link& leader, const Assignment& assignment,
                                      const PartyData& data, const TrainContext& context);

}  // namespace cleave
