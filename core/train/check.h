// Asks each partner whether it would train a job, without aligning a row or recording anything.
// Neither function closes its links.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "core/job/assignment.h"
#include "core/link/link.h"
#include "core/part/warm_start.h"

namespace cleave {

absl::StatusOr<v1::CheckJobResponse> LeadCheck(Links partners, Job job, const PartyData& data,
                                               const WarmStart& start);

// Makes `job` show each partner that has a bottom model of its own from its cut on.
void HideOwnBottoms(const v1::CheckJobResponse& response, Job& job);

// Call it once AwaitInvitation has returned and the owner's grant allows the assignment.
absl::Status PartnerCheck(Link& leader, const Assignment& assignment, const PartyData& data,
                          const WarmStart& start, const v1::Admission& admission);

}  // namespace cleave
