// Leads one job through breaks: it is attempted again and again, each time from a checkpoint, until
// it ends or pauses.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/submission.h"

namespace cleave {

absl::StatusOr<LeaderInputs> ReadInputsOf(const Party& party, const JobBoard& board, const Job& job,
                                          const v1::TrainRequest& request);

struct Launch {
  // Taken before the job's thread starts, so that jobs keep their order.
  std::unique_ptr<Places::Ticket> place;
  // Of a job that has just been handed in. Unless it has to queue, such a job fails if a partner
  // cannot be reached at all.
  std::optional<LeaderInputs> inputs;
};

// Call it with the job's shift.
void LeadJob(const Party& party, JobBoard& board, LiveJob& job, Launch launch);

// Tells the partners that may have missed it how a job ended, for as long as this party retries.
void TellPartners(const Party& party, JobBoard& board, const std::string& job_id);

}  // namespace cleave
