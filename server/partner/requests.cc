#include "server/partner/requests.h"

#include "absl/time/clock.h"
#include "spdlog/spdlog.h"

#include "core/align/count.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/data/column_type.h"
#include "core/explain/contributions.h"
#include "core/serving/drift.h"
#include "core/serving/predict.h"
#include "core/session/describe.h"
#include "core/session/handshake.h"
#include "core/train/check.h"
#include "server/partner/model_use.h"
#include "server/partner/proposal.h"

namespace cleave {
namespace {

void DescribeColumns(const Dataset& dataset, v1::GrantedDataset& granted) {
  constexpr v1::ColumnType kOffered[] = {v1::COLUMN_TYPE_NUMBER, v1::COLUMN_TYPE_TEXT,
                                         v1::COLUMN_TYPE_DATE, v1::COLUMN_TYPE_LIST};
  for (size_t i = 0; i < dataset.table().names().size(); ++i) {
    const Column column = dataset.table().column(i);
    v1::GrantedColumn& out = *granted.add_columns();
    out.set_name(column.name());
    out.set_type(kOffered[static_cast<size_t>(InferType(column))]);
    out.set_length(column.facts().longest);
  }
}

}  // namespace

absl::Status ServeOffer(PeerCall& call) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, call.party.grants().List());
  v1::Offer offer;
  for (const Grant& grant : grants) {
    if (grant.peer != call.leader.peer() || grant.ExpiredAt(absl::Now())) continue;
    v1::GrantedDataset& granted = *offer.add_datasets();
    granted.set_name(grant.dataset);
    if (grant.is_protected() && call.leader.PeerHas(kGrantLevels))
      granted.set_level(LevelName(grant.level));
    for (const std::string_view use : kUses) {
      if (grant.Allows(use) && (use != kUseCount || call.leader.PeerHas(kOverlapCounts)))
        granted.add_uses(use);
    }
    if (grant.only_counts()) continue;
    const absl::StatusOr<Dataset> dataset = call.party.datasets().ReadGranted(grant);
    granted.set_unreadable(!dataset.ok());
    if (!dataset.ok()) continue;
    DescribeColumns(*dataset, granted);
    granted.set_events(dataset->timeline() != nullptr && call.leader.PeerHas(kEvents));
  }
  ABSL_RETURN_IF_ERROR(call.audit.Decide("allowed"));
  Frame frame;
  *frame.mutable_offer() = offer;
  const int64_t offered = call.leader.traffic().sent + static_cast<int64_t>(frame.ByteSizeLong());
  absl::Status outcome = PartnerDescribe(call.leader, offer);
  if (const int64_t echoed = call.leader.traffic().sent - offered; echoed > 0) {
    call.audit.entry().detail = "a test of the connection, whose filler was echoed";
    call.audit.SetEchoed(echoed);
  }
  return outcome;
}

absl::Status ServeCheck(PeerCall& call, const v1::TrainInvitation& invitation) {
  ABSL_ASSIGN_OR_RETURN(const Proposal proposal, ReceiveProposal(call, invitation));
  ABSL_ASSIGN_OR_RETURN(const Examined examined,
                        Examine(call.party, proposal, "", "", call.audit.entry()));
  ABSL_RETURN_IF_ERROR(call.audit.Decide("allowed"));
  return PartnerCheck(call.leader, proposal.assignment, examined.data, examined.start,
                      proposal.Admission(call.leader));
}

absl::Status ServeCount(PeerCall& call, const v1::CountInvitation& invitation) {
  AuditEntry& entry = call.audit.entry();
  entry.dataset = invitation.dataset();
  const AccessRequest request = {call.leader.peer(), entry.dataset, kUseCount};
  ABSL_ASSIGN_OR_RETURN(const Grant grant, call.party.grants().Allow(request));
  call.WatchAccess({request}, {});
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, call.party.datasets().Read(grant.dataset));
  const Rows ids = dataset.OnePerKey(dataset.rows_by_key());
  ABSL_RETURN_IF_ERROR(SendAdmission(call.leader, {}));
  int64_t asked = 0;
  const auto admit = [&](int64_t leader_ids) -> absl::Status {
    asked = leader_ids;
    entry.detail = "of " + Counted(asked, "id");
    ABSL_RETURN_IF_ERROR(call.party.releases().RecordCount(grant, asked, absl::Now()));
    return call.audit.Decide("allowed");
  };
  ABSL_ASSIGN_OR_RETURN(const int64_t shared, PartnerCount(call.leader, {dataset, ids}, admit));
  entry.detail = absl::StrCat("shares ", WithCommas(shared), " of its ", Counted(asked, "id"));
  spdlog::info("counted dataset {} for {}, which {}", dataset.name(), call.leader.peer(),
               entry.detail);
  return absl::OkStatus();
}

absl::Status ServePrediction(PeerCall& call, const v1::PredictInvitation& invitation) {
  const PartyFolder& party = call.party;
  AuditEntry& entry = call.audit.entry();
  entry.dataset = invitation.dataset();
  const DeviceScope compute = call.jobs.Compute();
  ABSL_ASSIGN_OR_RETURN(const Part part, PartFor(party, call.leader.peer(), entry.job));
  const Bottom& bottom = part.bottom.value();
  AccessRequest request = {call.leader.peer(), entry.dataset, kUsePredict, ColumnsNeeded(part)};
  request.level = part.level;
  entry.detail = "columns: " + Listed(request.columns, 100);
  ABSL_ASSIGN_OR_RETURN(const Grant grant, GrantForPart(party, request, part));
  ABSL_RETURN_IF_ERROR(BeginUse(call, grant, part));
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, party.datasets().ReadGranted(grant));
  const v1::PartyDrift drift = DriftOfTable(bottom, dataset);
  ReportDrift(call, entry.job, drift);
  const auto release = [&](const Rows& rows, std::span<const int64_t> times) -> absl::Status {
    ABSL_RETURN_IF_ERROR(CountPeople(party, grant, dataset, rows, times));
    return party.usage().Add(UsageToday(grant, entry.job, kUsePredict), std::ssize(rows),
                             PeopleOf(party, grant, dataset, rows));
  };
  const std::shared_ptr<BottomRunner> workers =
      call.jobs.WorkersToPredict(call.jobs.shutdown_token());
  PredictionTerms terms = {invitation.reasons() ? Contribute::kNothing : Contribute::kNotAsked,
                           drift.state(), grant.rounding(), release, workers.get()};
  request.reasons = invitation.reasons() && grant.reasons && CanContribute(part);
  if (request.reasons) {
    terms.contribute = Contribute::kColumns;
    entry.detail += kWithReasons;
  }
  ABSL_RETURN_IF_ERROR(call.audit.Decide("allowed"));
  call.WatchAccess({request}, part.encryption);

  AlignmentStore alignments(party.database());
  const AlignContext context = {
      alignments, [](int64_t, int64_t) {},
      [&](const std::string& note) { spdlog::info("{}: {}", entry.job, Printable(note)); }};
  const auto aligned = [&](int64_t rows) {
    entry.rows = rows;
    return call.audit.Record();
  };
  ABSL_RETURN_IF_ERROR(PartnerPrediction(call.leader, part, dataset, {part, party.secret()},
                                         SignerFor(party), context, aligned, terms));
  spdlog::info("{}: scored dataset {} for {}", entry.job, dataset.name(), call.leader.peer());
  return absl::OkStatus();
}

}  // namespace cleave
