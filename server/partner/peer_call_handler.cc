#include "server/partner/peer_call_handler.h"

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/session/failure.h"
#include "core/session/handshake.h"
#include "server/partner/partner_job_runner.h"
#include "server/partner/requests.h"
#include "server/runtime/metrics.h"

namespace cleave {
namespace {

// Until the invitation is read, the call may be about a job that has checkpoints.
absl::StatusOr<v1::Invitation> ReceiveInvitation(PeerCall& call) {
  absl::StatusOr<v1::Invitation> invitation =
      Guard([&] { return AwaitInvitation(call.party.name(), call.leader); });
  if (invitation.ok()) return invitation;
  return ForPeers(invitation.status(),
                  Decide(CauseOf(invitation.status()), {.resumed = true, .has_checkpoints = true}));
}

// Its refusals are not audited, as a leader keeps trying. They cost a job no checkpoint.
absl::Status AdmitAtReplica(const ReplicationStatus& status, const v1::Invitation& invitation) {
  if (!status.replica() || invitation.has_score() || invitation.has_private_table() ||
      invitation.has_describe()) {
    return status.CheckFresh();
  }
  return ForPeers(
      Shareable(Refused("this is a replica, which only scores. The first address in its ",
                        "party's card has to be the primary's.")),
      Disposition::kPause);
}

}  // namespace

void PeerCallHandler::Serve(PinnedLink leader) const {
  Interruption interruption;
  GrpcLink& bare = *leader.link;
  bare.ReportSilenceTo(interruption);
  const std::unique_ptr<Link> link = Metered(std::move(leader.link));
  const auto on_interruption =
      interruption.Listen([&](const absl::Status& why) { bare.Fail(why); });
  TrustWatch watch([&](const absl::Status& why) { interruption.Report(why); });
  watch.Add(PinnedKeyCheck(party_, link->peer(), leader.certificate));
  PeerCall call = {party_,       jobs_, *link,
                   interruption, watch, CallAudit(party_.audit(), link->peer())};
  Handle(call);
}

void PeerCallHandler::Handle(PeerCall& call) const {
  const std::stop_callback on_shutdown(call.jobs.shutdown_token(), [&] { call.leader.Cancel(); });
  const absl::Status outcome = call.jobs.Explain(Guard([&] { return Dispatch(call); }));
  // A job logs how each of its attempts ended.
  if (!outcome.ok() && !call.has_job)
    spdlog::warn("a call from {} ended: {}", call.leader.peer(), outcome.message());
  call.audit.Finish(outcome, call.leader.traffic().sent);
  CloseLink(call.leader, outcome);
}

absl::Status PeerCallHandler::Dispatch(PeerCall& call) const {
  ABSL_ASSIGN_OR_RETURN(const v1::Invitation invitation, ReceiveInvitation(call));
  ABSL_RETURN_IF_ERROR(AdmitAtReplica(call.party.replication(), invitation));
  // It shows and sends nothing, so it is not audited.
  if (invitation.has_end()) return ServeEndNotice(call, invitation.job_id(), invitation.end());
  AuditEntry& entry = call.audit.entry();
  entry.action = v1::Invitation::descriptor()->FindFieldByNumber(invitation.purpose_case())->name();
  if (invitation.has_describe()) return ServeOffer(call);
  if (invitation.has_check()) return ServeCheck(call, invitation.check());
  if (invitation.has_count()) return ServeCount(call, invitation.count());
  entry.job = invitation.job_id();
  if (invitation.has_train()) return ServeTraining(call, invitation.train());
  if (invitation.has_predict()) return ServePrediction(call, invitation.predict());
  return scoring_(call, invitation);
}

}  // namespace cleave
