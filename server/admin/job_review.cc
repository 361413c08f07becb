#include "server/admin/job_review.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/job/plan.h"
#include "core/train/leakage/estimate.h"
#include "server/partner/proposal.h"
#include "server/partner/safeguards.h"

namespace cleave {
namespace {

absl::Status AddReviewedDataset(const PartyFolder& party, const Grant& grant, const Dataset& table,
                                int64_t new_models, v1::ReviewJobResponse& review) {
  ABSL_ASSIGN_OR_RETURN(const Released released, party.releases().Of(grant));
  v1::ReviewedDataset& own = *review.add_datasets();
  own.set_name(grant.dataset);
  own.set_terms(grant.Terms().dump());
  own.set_people(std::ssize(table.OnePerKey(table.rows_by_key())));
  own.set_used_models(released.models);
  own.set_used_people(released.people);
  own.set_new_models(new_models);
  return absl::OkStatus();
}

absl::Status AddReviewedDatasets(const PartyFolder& party, const Proposal& proposal,
                                 const PartyData& data, v1::ReviewJobResponse& review) {
  const v1::Job& job = review.job();
  const int64_t fits = job.has_ended() || job.align_only() ? 0 : review.models();
  for (size_t i = 0; i < proposal.grants.size(); ++i) {
    ABSL_RETURN_IF_ERROR(AddReviewedDataset(
        party, proposal.grants[i], (i == 0 ? data : data.held_out()).source(), fits, review));
  }
  for (const v1::ModelUse& use : job.uses()) {
    if (use.has_approved() ||
        std::ranges::count(proposal.grants, use.dataset(), &Grant::dataset) > 0)
      continue;
    ABSL_ASSIGN_OR_RETURN(const std::optional<Grant> grant,
                          party.grants().Find(job.leader(), use.dataset()));
    if (!grant) continue;
    ABSL_ASSIGN_OR_RETURN(const Dataset table, party.datasets().ReadGranted(*grant));
    ABSL_RETURN_IF_ERROR(AddReviewedDataset(party, *grant, table, 1, review));
  }
  return absl::OkStatus();
}

absl::Status AddReviewedModel(const PartyFolder& party, const Assignment& assignment,
                              const Examined& examined, v1::ReviewJobResponse& review) {
  const PartyBlock& block = assignment.block;
  for (const std::string& column : ColumnsRead(examined.data)) review.add_columns(column);
  if (examined.bottom) {
    ABSL_ASSIGN_OR_RETURN(const int64_t width, OutputWidth(*examined.bottom));
    review.set_width(width);
  }
  review.set_epochs(assignment.train.epochs);
  review.set_models(1 + assignment.trials);
  for (const std::string& partner : assignment.encryption.partners) {
    if (partner != party.name()) review.add_masked_with(partner);
  }
  if (block.events) review.set_rounding(kDateRoundings[static_cast<size_t>(block.rounding)].name);
  if (block.protect.cut_noise > 0) {
    ABSL_ASSIGN_OR_RETURN(*review.mutable_budget(),
                          EstimateBudget(party, assignment, review.job().id()));
    if (const std::optional<double> most = party.config().protect.cut_epsilon)
      review.set_most_epsilon(*most);
  }
  // The review says so if there is no estimate.
  const absl::StatusOr<v1::Leakage> leakage = Guard([&] {
    return EstimateColumnLeakage(assignment, examined.data, examined.start, party.secret());
  });
  if (leakage.ok()) *review.mutable_estimates() = leakage->columns();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::ReviewJobResponse> ReviewOf(const PartyFolder& party, const JobManager& jobs,
                                               const std::string& job_id) {
  v1::ReviewJobResponse review;
  v1::Job& job = *review.mutable_job();
  ABSL_ASSIGN_OR_RETURN(job, jobs.Get(job_id));
  job.clear_epochs();
  if (job.role() != v1::ROLE_PARTNER) {
    return Refused(job_id, " is this party's own job, and a review is of a peer's. See: ",
                   "cleave -C DIR status ", job_id);
  }
  const absl::StatusOr<Proposal> proposal = StoredProposal(party, job);
  if (absl::IsPermissionDenied(proposal.status())) {
    return Refused("no grant lets ", job.leader(), " train ", job_id, " any more, so there is ",
                   "nothing to review it against. See: cleave -C DIR status ", job_id);
  }
  ABSL_RETURN_IF_ERROR(proposal.status());
  const DeviceScope compute = jobs.Compute();
  AuditEntry unrecorded;
  // A job keeps its snapshots only until it ends.
  ABSL_ASSIGN_OR_RETURN(
      const Examined examined,
      Examine(party, *proposal, job.has_ended() ? "" : job_id, job.from_job_id(), unrecorded));
  review.set_level(LevelName(proposal->assignment.block.level));
  if (!job.align_only())
    ABSL_RETURN_IF_ERROR(AddReviewedModel(party, proposal->assignment, examined, review));
  ABSL_RETURN_IF_ERROR(AddReviewedDatasets(party, *proposal, examined.data, review));
  return review;
}

}  // namespace cleave
