#include "server/scoring/served_part.h"

#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/job/columns.h"
#include "core/serving/private_lookups.h"
#include "server/partner/model_use.h"
#include "server/partner/proposal.h"
#include "server/scoring/stale_tables.h"

namespace cleave {

ServedPart::ServedPart(PeerCall& call, Part part, bool private_lookups)
    : party_(call.party),
      part_(std::move(part)),
      request_{.peer = call.leader.peer(),
               .dataset = call.audit.entry().dataset,
               .use = kUseScore,
               .columns = ColumnsNeeded(part_),
               .level = part_.level},
      private_(private_lookups),
      monitor_(part_, {}, party_.name(), request_.dataset),
      table_(
          party_, request_.dataset, part_, [this] { return Read(); },
          [this](const absl::Status& why) {
            spdlog::warn("{}: scoring: {}", part_.job_id, why.message());
          },
          StalenessReport(request_.dataset)) {
  table_.OnLoad([this, &call](const LiveTable& loaded) {
    ReportDrift(call, part_.job_id, monitor_.Loaded(loaded));
  });
}

absl::StatusOr<std::unique_ptr<ServedPart>> ServedPart::Open(PeerCall& call, bool private_lookups) {
  AuditEntry& entry = call.audit.entry();
  ABSL_ASSIGN_OR_RETURN(Part part, PartFor(call.party, call.leader.peer(), entry.job));
  if (private_lookups) ABSL_RETURN_IF_ERROR(CheckPrivateLookups(part));
  std::unique_ptr<ServedPart> served(new ServedPart(call, std::move(part), private_lookups));
  entry.detail = absl::StrCat(private_lookups ? "private; " : "",
                              "columns: ", Listed(served->request_.columns, 100));
  ABSL_RETURN_IF_ERROR(served->Recheck(true).status());
  ABSL_RETURN_IF_ERROR(BeginUse(call, served->grant_, served->part_));
  ABSL_RETURN_IF_ERROR(served->table_.Current().status());
  ABSL_RETURN_IF_ERROR(call.audit.Decide("allowed"));
  // Recheck sees to the grant.
  call.WatchAccess({}, served->part_.encryption);
  return served;
}

absl::StatusOr<bool> ServedPart::Recheck(bool due) {
  if (!due && checked_.seconds() <= 0.1) return false;
  ABSL_RETURN_IF_ERROR(party_.replication().CheckFresh());
  ABSL_RETURN_IF_ERROR(CheckHoldsPart(party_, request_.peer, part_.job_id));
  ABSL_ASSIGN_OR_RETURN(grant_, GrantForPart(party_, request_, part_));
  if (private_) ABSL_RETURN_IF_ERROR(AdmitPrivateLookups(grant_));
  checked_ = {};
  return true;
}

absl::StatusOr<Dataset> ServedPart::Read() const {
  ABSL_ASSIGN_OR_RETURN(const Grant now, party_.grants().Allow(request_));
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, party_.datasets().Unfiltered().ReadGranted(now));
  ABSL_RETURN_IF_ERROR(CheckOneRowPerId(dataset));
  return dataset;
}

}  // namespace cleave
