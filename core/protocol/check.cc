#include "core/protocol/check.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/protocol/frames.h"
#include "core/protocol/opening.h"

namespace cleave {

absl::StatusOr<std::vector<int64_t>> LeadCheck(Links partners, const Job& job,
                                               const PartyData& data) {
  std::vector<v1::Invitation> invitations;
  for (size_t i = 0; i < job.parties.size(); ++i) {
    if (i == job.leader) continue;
    invitations.emplace_back().mutable_check()->set_assignment(EncodeAssignment(job, i));
  }
  ABSL_RETURN_IF_ERROR(Invite(job.parties[job.leader].name, partners, invitations));
  std::vector<int64_t> widths;
  auto partner = partners.begin();
  for (const PartyBlock& block : job.parties) {
    ABSL_ASSIGN_OR_RETURN(widths.emplace_back(),
                          block.label
                              ? MeasureInputs(block, data)
                              : AwaitNumber(**partner++, Frame::kInputWidth, 1, kMaxElements));
  }
  return widths;
}

absl::Status PartnerCheck(Link& leader, const Assignment& assignment, const PartyData& data) {
  ABSL_ASSIGN_OR_RETURN(const int64_t width, MeasureInputs(assignment.block, data));
  return SendNumber(leader, Frame::kInputWidth, width);
}

}  // namespace cleave
