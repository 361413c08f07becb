// What starts, restarts and stops a daemon's jobs.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "server/jobs/job_manager.h"

namespace cleave {

// Checks the job, its partners' cards and this party's table, then starts it in the background and
// returns its id. A job that fails those checks is never recorded.
// INVALID_ARGUMENT: also if another job has the request's id.
absl::StatusOr<std::string> StartTraining(const PartyFolder& party, JobManager& jobs,
                                          const v1::TrainRequest& request);

// Takes up whatever was under way when the daemon last stopped.
absl::Status RecoverJobs(const PartyFolder& party, JobManager& jobs);

// Does nothing to a job that is running or retrying. FAILED_PRECONDITION: it has ended for good, or
// this party does not lead it.
absl::Status ResumeJob(const PartyFolder& party, JobManager& jobs, const std::string& id);

// Returns once the job has ended here.
absl::Status CancelJob(const PartyFolder& party, JobManager& jobs, const std::string& id);

// A job that is paused on a full disk is cancelled first. FAILED_PRECONDITION: any other that has
// not ended.
absl::Status DeleteJobsPart(const PartyFolder& party, JobManager& jobs, const std::string& id);

}  // namespace cleave
