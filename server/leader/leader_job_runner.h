// Leads one job: attempts it again and again, each time from a checkpoint, until it ends or pauses.
#pragma once

#include <memory>
#include <optional>

#include "server/leader/submission.h"

namespace cleave {

struct Launch {
  // Taken before the job's thread starts, so that jobs keep their order.
  std::unique_ptr<JobSlots::Ticket> slot;
  // Only of a job that was just submitted.
  std::optional<LeaderInputs> inputs;
};

// Call it with the job's lease.
void LeadJob(const PartyFolder& party, JobManager& jobs, ActiveJob& job, Launch launch);

}  // namespace cleave
