#include "server/partner/model_use.h"

#include <algorithm>
#include <optional>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/party/replica/outbox.h"
#include "server/partner/proposal.h"
#include "server/partner/safeguards.h"
#include "server/runtime/log.h"

namespace cleave {
namespace {

absl::Status CheckApproved(PeerCall& call, const Grant& grant, const std::string& job_id) {
  std::optional<bool> approved;
  const auto look_up = [&](v1::Job& record) {
    const auto use = std::ranges::find(record.uses(), grant.dataset, &v1::ModelUse::dataset);
    if (use == record.uses().end()) {
      record.add_uses()->set_dataset(grant.dataset);
    } else if (use->has_approved()) {
      approved = use->approved();
    }
  };
  if (call.party.replication().replica()) {
    ABSL_ASSIGN_OR_RETURN(v1::Job copy, call.jobs.Get(job_id));
    look_up(copy);
    if (!approved) return FirstUseAtReplica();
  } else {
    ABSL_RETURN_IF_ERROR(call.jobs.Amend(job_id, look_up));
  }
  if (approved == true) return absl::OkStatus();
  if (approved) {
    return Shareable(
        Error(Cause::kDenied, "the owner rejected this model's use on ", grant.dataset, "."));
  }
  return Shareable(
      Error(Cause::kDenied, "this model's first use on ", grant.dataset,
            " needs approval. Try again once the owner has run: cleave -C DIR approve ", job_id));
}

}  // namespace

absl::StatusOr<Grant> GrantForPart(const PartyFolder& party, const AccessRequest& request,
                                   const Part& part) {
  ABSL_ASSIGN_OR_RETURN(Grant grant, party.grants().Allow(request));
  // A model that another dataset's grant let in must suit this one's too.
  ABSL_RETURN_IF_ERROR(AdmitTo({&grant, 1}, part.bottom.value()));
  return grant;
}

absl::Status BeginUse(PeerCall& call, const Grant& grant, const Part& part) {
  ABSL_RETURN_IF_ERROR(AdmitProtections(call.party, part));
  if (grant.approval && grant.is_protected())
    ABSL_RETURN_IF_ERROR(CheckApproved(call, grant, part.job_id));
  return call.party.releases().CountModel(grant, part.job_id, 0);
}

std::vector<std::string> ColumnsNeeded(const Part& part) {
  std::vector<std::string> names;
  for (auto& [name, type] : part.bottom.value().SourceColumns()) names.push_back(std::move(name));
  return names;
}

std::string PersonAt(const Grant& grant, std::string_view key, std::span<const int64_t> times,
                     size_t position) {
  if (times.empty() || !grant.is_protected()) return std::string(key);
  return absl::StrCat(key, std::string(2, '\0'), times[position]);
}

absl::Status CountPeople(const PartyFolder& party, const Grant& grant, const Dataset& dataset,
                         const Rows& rows, std::span<const int64_t> times) {
  std::vector<std::string> people(grant.max_people > 0 ? rows.size() : 0);
  for (size_t i = 0; i < people.size(); ++i)
    people[i] = PersonAt(grant, dataset.Key(rows[i]), times, i);
  return party.releases().CountPeople(grant,
                                      std::vector<std::string_view>(people.begin(), people.end()));
}

UsageKey UsageToday(const Grant& grant, const std::string& job_id, std::string_view use) {
  return {DayText(absl::Now()), grant.peer, grant.dataset, job_id, std::string(use)};
}

People PeopleOf(const PartyFolder& party, const Grant& grant, const Dataset& dataset,
                const Rows& rows) {
  const PersonHasher hash = PersonHasher::OfKeys(party.secret(), grant.dataset);
  People people(rows.size());
  std::ranges::transform(rows, people.begin(), [&](int64_t row) { return hash(dataset.Key(row)); });
  return Distinct(std::move(people));
}

void ReportDrift(PeerCall& call, const std::string& job_id, v1::PartyDrift drift) {
  LogDrift(job_id, drift);
  drift.set_party(call.party.name());
  const bool drifted = drift.state() == v1::DRIFT_STATE_DRIFTED;
  const v1::Job before = call.jobs.Get(job_id).value_or(v1::Job());
  if (!drifted && before.data_drift().dataset() != drift.dataset()) return;
  // The log has it too, and scoring goes on even if the disk is full.
  call.jobs
      .Amend(job_id,
             [&](v1::Job& record) {
               record.clear_data_drift();
               if (drifted) *record.mutable_data_drift() = drift;
             })
      .IgnoreError();
}

}  // namespace cleave
