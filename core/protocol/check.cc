#include "core/protocol/check.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/job/plan.h"
#include "core/protocol/frames.h"
#include "core/protocol/opening.h"

namespace cleave {

absl::StatusOr<std::vector<int64_t>> LeadCheck(Links partners, const Job& job,
                                               const PartyData& data, const Start& start) {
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
                              ? start.CheckBottom(block, job.train, data)
                              : AwaitNumber(**partner++, Frame::kInputWidth, 1, kMaxElements));
  }
  ABSL_ASSIGN_OR_RETURN(const JobPlan plan, PlanJob(job, InputsOf(job, widths)));
  if (const std::optional<Network>& merge = plan.leader.interactive) {
    ABSL_RETURN_IF_ERROR(start.CheckWeights("merge", MergeDefinition(job, merge->input())));
  }
  ABSL_RETURN_IF_ERROR(start.CheckWeights("top", TopDefinition(job, plan.leader.top.input())));
  return widths;
}

absl::Status PartnerCheck(Link& leader, const Assignment& assignment, const PartyData& data,
                          const Start& start) {
  ABSL_ASSIGN_OR_RETURN(const int64_t width,
                        start.CheckBottom(assignment.block, assignment.train, data));
  return SendNumber(leader, Frame::kInputWidth, width);
}

}  // namespace cleave
