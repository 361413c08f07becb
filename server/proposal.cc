#include "server/proposal.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"
#include "core/job/plan.h"

namespace cleave {
namespace {

absl::Status AdmitNetwork(std::span<const Grant> grants, const Network& bottom,
                          const Preprocessing& preprocessing) {
  for (const Grant& grant : grants) {
    ABSL_RETURN_IF_ERROR(AdmitBottom(grant, bottom, EmbeddingWeights(preprocessing)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AdmitTo(std::span<const Grant> grants, const Bottom& bottom) {
  return AdmitNetwork(grants, bottom.model.network(), bottom.preprocessing);
}

absl::Status CheckHoldsPart(const Party& party, const std::string& leader,
                            const std::string& job_id) {
  const absl::StatusOr<v1::Job> job = party.jobs().Get(job_id);
  if (!job.ok() && !absl::IsNotFound(job.status())) return job.status();
  // One answer for all, so that a peer cannot find out about other leaders' jobs.
  if (!job.ok() || job->role() != v1::ROLE_PARTNER || job->leader() != leader || job->deleted() ||
      job->has_failure()) {
    return Shareable(Refused("it holds no part of ", job_id, " for ", leader, "."));
  }
  return absl::OkStatus();
}

absl::StatusOr<Part> PartFor(const Party& party, const std::string& leader,
                             const std::string& job_id) {
  ABSL_RETURN_IF_ERROR(CheckHoldsPart(party, leader, job_id));
  absl::StatusOr<Part> part = party.jobs().LoadPart(job_id);
  if (part.ok()) return part;
  return WithPeerMessage(part.status(), absl::StrCat("its part of ", job_id, " cannot be read."));
}

absl::StatusOr<Examined> Examine(const Party& party, const Proposal& proposal,
                                 const std::string& from) {
  const PartyBlock& block = proposal.assignment.block;
  const auto read = [&](const std::string& name) {
    return party.registry().ReadGranted(*std::ranges::find(proposal.grants, name, &Grant::dataset));
  };
  ABSL_ASSIGN_OR_RETURN(PartyData data, BindPartner(block, read));
  if (proposal.assignment.align_only) return Examined{std::move(data)};
  Start start;
  if (!from.empty()) {
    ABSL_ASSIGN_OR_RETURN(Part earlier, PartFor(party, proposal.grant().peer, from));
    // Its weights are only as secret as that job's were.
    ABSL_RETURN_IF_ERROR(AdmitTo(proposal.grants, earlier.bottom.value()));
    start.earlier = std::move(earlier);
  } else if (block.weights) {
    ABSL_ASSIGN_OR_RETURN(start.weights, party.registry().ReadWeights(*block.weights));
  }
  std::vector<std::string> unread;
  ABSL_ASSIGN_OR_RETURN(const Preprocessing fitted,
                        start.PreprocessingFor(block, data, data.usable(), unread));
  ABSL_ASSIGN_OR_RETURN(Network bottom, Shareable(PlanBottom(block, proposal.assignment.train,
                                                             block.form.SpecFor(fitted.width()))));
  ABSL_RETURN_IF_ERROR(AdmitNetwork(proposal.grants, bottom, fitted));
  return Examined{std::move(data), std::move(start), std::move(bottom), fitted.width()};
}

}  // namespace cleave
