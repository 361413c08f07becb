// Leads one job through breaks: it is attempted again and again, each time from a checkpoint, until
// it ends or pauses.
#pragma once

#include <optional>
#include <string>

#include "server/submission.h"

namespace cleave {

absl::StatusOr<LeaderInputs> ReadInputsOf(const Party& party, const JobBoard& board, const Job& job,
                                          const v1::TrainRequest& request);

// Call it with the job's shift. A job that has just been handed in brings its `inputs`, and fails
// if a partner cannot be reached at all.
void LeadJob(const Party& party, JobBoard& board, LiveJob& job, std::optional<LeaderInputs> inputs);

// Tells the partners that may have missed it how a job ended, for as long as this party retries.
void TellPartners(const Party& party, JobBoard& board, const std::string& job_id);

}  // namespace cleave
