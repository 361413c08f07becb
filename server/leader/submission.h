// A job file that the owner has handed in, and what this party trains it from.
#pragma once

#include <string>
#include <vector>

#include "core/job/assignment.h"
#include "server/jobs/job_manager.h"

namespace cleave {

struct Submission {
  Job job;
  std::vector<Card> partners;
};

// That any workers of the leader can train its bottom model. `width` may be kUnknown.
absl::Status CheckOwnWorkers(const PartyFolder& party, const Job& job, int64_t width);

// Checks the job, that this party leads it with the protections that it requires, and its partners'
// cards.
absl::StatusOr<Submission> CheckSubmission(const PartyFolder& party, const std::string& text,
                                           bool align_only);

struct LeaderInputs {
  PartyData data;
  WarmStart start;
};

// `start` is empty, or what WarmStartFrom gave.
absl::StatusOr<LeaderInputs> ReadInputs(const PartyFolder& party, const Job& job, WarmStart start,
                                        const std::string& job_id = "");
absl::StatusOr<WarmStart> WarmStartFrom(const PartyFolder& party, const JobManager& jobs,
                                        const std::string& job_id);

// The part of a job that is done. FAILED_PRECONDITION: it is not.
absl::StatusOr<Part> FinishedPart(const PartyFolder& party, const JobManager& jobs,
                                  const std::string& job_id);

// The same, if this party led it. `purpose` is what the owner wants it for.
absl::StatusOr<Part> LeadersPart(const PartyFolder& party, const JobManager& jobs,
                                 const std::string& job_id, std::string_view purpose);

// That, with the datasets and the threshold that `use` chooses.
absl::StatusOr<Part> PartInUse(const PartyFolder& party, const JobManager& jobs,
                               const v1::Deployment& use, std::string_view purpose);

// ReadInputs, with the warm start that `request` asks for.
absl::StatusOr<LeaderInputs> ReadInputsOf(const PartyFolder& party, const JobManager& jobs,
                                          const Job& job, const v1::TrainRequest& request,
                                          const std::string& job_id);

}  // namespace cleave
