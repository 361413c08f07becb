// A job file that the owner has handed in, and what this party trains it from.
#pragma once

#include <string>
#include <vector>

#include "server/job_board.h"

namespace cleave {

struct Submission {
  Job job;
  std::vector<Card> partners;
};

// Checks the job, that this party leads it with the protections that it requires, and its partners'
// cards.
absl::StatusOr<Submission> CheckSubmission(const Party& party, const std::string& text,
                                           bool align_only);

struct LeaderInputs {
  PartyData data;
  Start start;
};

// `start` is empty, or what EarlierStart gave.
absl::StatusOr<LeaderInputs> ReadInputs(const Party& party, const Job& job, Start start);
absl::StatusOr<Start> EarlierStart(const Party& party, const JobBoard& board,
                                   const std::string& job_id);

// The part of a job that is done. FAILED_PRECONDITION: it is not.
absl::StatusOr<Part> FinishedPart(const Party& party, const JobBoard& board,
                                  const std::string& job_id);

// The same, if this party led it. `purpose` is what the owner wants it for.
absl::StatusOr<Part> LeadersPart(const Party& party, const JobBoard& board,
                                 const std::string& job_id, std::string_view purpose);

// That, with the datasets and the threshold that `use` chooses.
absl::StatusOr<Part> PartInUse(const Party& party, const JobBoard& board, const v1::Deployment& use,
                               std::string_view purpose);

}  // namespace cleave
