// What a partner needs of a job. It shows neither the label, the top model nor the other parties,
// but for the names of those that it shares masks with.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/job/job.h"

namespace cleave {

struct Assignment {
  std::string job_name;
  int64_t seed = 0;
  TrainSettings train;
  // Among the job's parties.
  size_t position = 0;
  // If the leader has a validation dataset, so has this.
  PartyBlock block;
  bool stops_early = false;
  // Further models that it trains and does not keep: one for each fold, and one for each other
  // partner whose contribution is measured.
  int64_t trials = 0;
  bool align_only = false;
  Encryption encryption;
};

Assignment AssignmentOf(const Job& job, size_t party);

std::string EncodeAssignment(const Assignment& assignment);

// `text` is untrusted.
absl::StatusOr<Assignment> DecodeAssignment(std::string_view text);

}  // namespace cleave
