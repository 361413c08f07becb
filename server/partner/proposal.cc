#include "server/partner/proposal.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_replace.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/job/owned_model.h"
#include "core/job/plan.h"
#include "core/part/stored.h"
#include "core/session/model_admission.h"
#include "server/partner/safeguards.h"
#include "server/workers/suitability.h"

namespace cleave {
namespace {

absl::Status AdmitNetwork(std::span<const Grant> grants, const Network& bottom,
                          const Preprocessing& preprocessing) {
  for (const Grant& grant : grants) {
    ABSL_RETURN_IF_ERROR(AdmitBottom(grant, bottom, EmbeddingWeights(preprocessing)));
  }
  return absl::OkStatus();
}

absl::Status CheckKnows(const Link& leader, const ProtocolFeature& feature, std::string_view why) {
  if (leader.PeerHas(feature)) return absl::OkStatus();
  return Shareable(Error(Cause::kIncompatible, why, ", which needs the feature ", feature.name,
                         ". Upgrade Cleave at ", leader.peer(), "."));
}

absl::StatusOr<WarmStart> PartnerStart(const PartyFolder& party, const Proposal& proposal,
                                       const std::string& from) {
  const PartyBlock& block = proposal.assignment.block;
  WarmStart start;
  if (!from.empty()) {
    ABSL_ASSIGN_OR_RETURN(Part earlier, PartFor(party, proposal.grant().peer, from));
    for (AccessRequest request : proposal.requests) {
      request.level = earlier.level;
      ABSL_RETURN_IF_ERROR(party.grants().Allow(request).status());
    }
    // Its weights are only as secret as that job's were.
    ABSL_RETURN_IF_ERROR(AdmitTo(proposal.grants, earlier.bottom.value()));
    start.earlier = std::move(earlier);
  } else if (block.weights) {
    ABSL_ASSIGN_OR_RETURN(start.weights, LoadWeights(party.weights(), *block.weights));
  }
  return start;
}

std::vector<std::string> DatasetsOf(const PartyBlock& block) {
  std::vector<std::string> datasets = {block.dataset};
  if (block.validation_dataset.value_or(block.dataset) != block.dataset)
    datasets.push_back(block.validation_dataset.value());
  return datasets;
}

// Finds the grants, and what they and the table settle about events.
absl::Status FindGrants(const PartyFolder& party, const std::string& leader, Proposal& proposal) {
  PartyBlock& block = proposal.assignment.block;
  for (const std::string& dataset : DatasetsOf(block)) {
    proposal.requests.push_back({leader, dataset, kUseTrain, block.columns,
                                 dataset == block.dataset ? block.weights : std::nullopt});
    ABSL_ASSIGN_OR_RETURN(proposal.grants.emplace_back(),
                          party.grants().Allow(proposal.requests.back()));
  }
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, party.datasets().Source(block.dataset));
  block.events = !source.options.events.empty();
  block.rounding = std::ranges::max(proposal.grants, {}, &Grant::rounding).rounding();
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> ColumnsRead(const PartyData& data) {
  if (!data.events) return data.FeatureNames();
  std::vector<std::string> names;
  for (auto& [name, type] : ColumnsOf(data.events->features())) names.push_back(std::move(name));
  return names;
}

absl::Status AdmitTo(std::span<const Grant> grants, const Bottom& bottom) {
  return AdmitNetwork(grants, bottom.model.network(), bottom.preprocessing);
}

absl::Status CheckHoldsPart(const PartyFolder& party, const std::string& leader,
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

absl::StatusOr<Part> PartFor(const PartyFolder& party, const std::string& leader,
                             const std::string& job_id) {
  ABSL_RETURN_IF_ERROR(CheckHoldsPart(party, leader, job_id));
  absl::StatusOr<Part> part = LoadPart(party.jobs(), job_id);
  if (part.ok()) return part;
  return WithPeerMessage(part.status(), absl::StrCat("its part of ", job_id, " cannot be read."));
}

v1::Admission Proposal::Admission(const Link& leader) const {
  v1::Admission admission;
  const Level level = assignment.block.level;
  if (level != Level::kOpen && leader.PeerHas(kGrantLevels)) admission.set_level(LevelName(level));
  admission.set_own_bottom(level != Level::kOpen || !grant().bottom.is_null());
  admission.set_events(assignment.block.events);
  admission.set_own_optimizer(!grant().optimizer.is_null());
  return admission;
}

absl::StatusOr<Proposal> ReceiveProposal(PeerCall& call, const v1::TrainInvitation& invitation) {
  Proposal proposal;
  ABSL_ASSIGN_OR_RETURN(proposal.assignment, Shareable(DecodeAssignment(invitation.assignment())));
  if (proposal.assignment.align_only) call.audit.entry().action = "align";
  PartyBlock& block = proposal.assignment.block;
  call.audit.entry().dataset = Listed(DatasetsOf(block));
  ABSL_ASSIGN_OR_RETURN(proposal.purpose, Shareable(ParsePurpose(invitation.purpose())));
  ABSL_RETURN_IF_ERROR(FindGrants(call.party, call.leader.peer(), proposal));
  ABSL_RETURN_IF_ERROR(AdmitProtections(call.party, proposal.assignment));
  const Grant& grant = proposal.grant();
  // Whatever level the leader wrote is not its to choose.
  block.level = std::ranges::max(proposal.grants, {}, &Grant::level).level;
  if (block.events)
    ABSL_RETURN_IF_ERROR(CheckKnows(call.leader, kEvents, "its dataset is a table of events"));
  if (block.level != Level::kOpen && !proposal.assignment.align_only) {
    if (block.level == Level::kSealed)
      ABSL_RETURN_IF_ERROR(CheckKnows(call.leader, kGrantLevels, "its grant is sealed"));
    ABSL_RETURN_IF_ERROR(TakeOverModel(block.level, grant.bottom, proposal.assignment));
  } else if (!grant.bottom.is_null()) {
    block.bottom = grant.bottom;
  }
  for (size_t i = 0; i < proposal.grants.size() && !proposal.assignment.align_only; ++i) {
    proposal.requests[i].level = block.level;
    ABSL_RETURN_IF_ERROR(call.party.releases().CheckModels(
        proposal.grants[i], call.audit.entry().job, 1 + proposal.assignment.trials));
  }
  if (!grant.optimizer.is_null()) {
    ABSL_ASSIGN_OR_RETURN(block.optimizer,
                          ParseOptimizer(grant.optimizer, "the grant's optimizer"));
  }
  return proposal;
}

absl::StatusOr<Proposal> StoredProposal(const PartyFolder& party, const v1::Job& record) {
  Proposal proposal = {.purpose = record.purpose()};
  ABSL_ASSIGN_OR_RETURN(proposal.assignment, DecodeAssignment(record.assignment()));
  ABSL_RETURN_IF_ERROR(FindGrants(party, record.leader(), proposal));
  PartyBlock& block = proposal.assignment.block;
  block.preprocesses_all_rows |= block.level != Level::kOpen;
  return proposal;
}

absl::StatusOr<Examined> Examine(const PartyFolder& party, const Proposal& proposal,
                                 const std::string& job_id, const std::string& from,
                                 AuditEntry& entry) {
  // The leader's words cannot end their quotes, and so pose as this party's.
  const std::string quoted = absl::StrReplaceAll(proposal.purpose, {{"\"", "'"}});
  entry.detail = quoted.empty() ? "" : absl::StrCat("purpose: \"", quoted, "\"");
  const PartyBlock& block = proposal.assignment.block;
  const auto read = [&](const std::string& name) {
    return party.datasets().ReadGranted(*std::ranges::find(proposal.grants, name, &Grant::dataset),
                                        job_id);
  };
  // A scorecard is fitted afresh in every job, once the rows are known.
  const bool fresh = proposal.assignment.align_only || block.level == Level::kSealed;
  ABSL_ASSIGN_OR_RETURN(WarmStart start, fresh ? WarmStart() : PartnerStart(party, proposal, from));
  ABSL_ASSIGN_OR_RETURN(PartyData data, BindPartner(block, read, start.EventFeatures()));
  if (proposal.assignment.align_only) return Examined{std::move(data)};
  absl::StrAppend(&entry.detail, entry.detail.empty() ? "" : "; ",
                  "columns: ", Listed(ColumnsRead(data), 100));
  if (block.level == Level::kSealed) {
    const int64_t columns = std::ssize(data.features);
    return Examined{.data = std::move(data), .width = columns};
  }
  std::vector<std::string> unread;
  ABSL_ASSIGN_OR_RETURN(const Preprocessing fitted,
                        start.PreprocessingFor(block, data, data.usable(), unread));
  ABSL_ASSIGN_OR_RETURN(Network bottom, Shareable(PlanBottom(block, proposal.assignment.train,
                                                             block.form.SpecFor(fitted.width()))));
  ABSL_RETURN_IF_ERROR(AdmitNetwork(proposal.grants, bottom, fitted));
  if (party.config().workers.count > 0) ABSL_RETURN_IF_ERROR(CheckSuitsWorkers(bottom));
  return Examined{std::move(data), std::move(start), std::move(bottom), fitted.width()};
}

}  // namespace cleave
