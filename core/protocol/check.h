// Asks each partner whether it would train a job, without aligning a row or recording anything.
// Neither function closes its links.
#pragma once

#include <cstdint>
#include <vector>

#include "core/protocol/link.h"
#include "core/protocol/start.h"

namespace cleave {

// Returns the number of each party's inputs, in the job's order; 0 without a bottom model.
absl::StatusOr<std::vector<int64_t>> LeadCheck(Links partners, const Job& job,
                                               const PartyData& data, const Start& start);

// Call it once AwaitInvitation has returned and the owner's grant allows the assignment.
absl::Status PartnerCheck(Link& leader, const Assignment& assignment, const PartyData& data,
                          const Start& start);

}  // namespace cleave
