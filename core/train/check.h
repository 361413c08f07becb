// Checks a job: asks each partner whether it would train it, without aligning rows or recording
// anything. Neither LeadCheck nor PartnerCheck closes its links.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "core/job/assignment.h"
#include "core/link/link.h"
#include "core/part/warm_start.h"

namespace cleave {

absl::StatusOr<v1::CheckJobResponse> LeadCheck(Links partners, Job job, const PartyData& data,
                                               const WarmStart& start);

// Empties the bottom model in `job` of each partner that uses a model of its own. The leader knows
// only the width of that partner's activations.
void HideOwnBottoms(const v1::CheckJobResponse& response, Job& job);

// Call it once AwaitInvitation has returned and the owner's grant allows the assignment.
absl::Status PartnerCheck(Link& leader, const Assignment& assignment, const PartyData& data,
                          const WarmStart& start, const v1::Admission& admission);

}  // namespace cleave
