#include "server/partner/partner_job_runner.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "core/base/status.h"
#include "core/job/cautions.h"
#include "core/session/admission.h"
#include "core/session/handshake.h"
#include "core/session/model_admission.h"
#include "core/train/train.h"
#include "server/partner/model_use.h"
#include "server/partner/proposal.h"
#include "server/partner/safeguards.h"

namespace cleave {
namespace {

class PartnerJobRunner {
 public:
  PartnerJobRunner(PeerCall& call, ActiveJob& job, JobAttempt& attempt, const Proposal& proposal,
                   const v1::TrainInvitation& invitation)
      : call_(call),
        job_(job),
        attempt_(attempt),
        proposal_(proposal),
        from_(invitation.from_job_id()),
        request_(Hash({invitation.assignment(), from_, invitation.purpose()})) {}

  absl::Status Run() {
    job_.Release();
    const std::stop_callback on_stop(job_.lease().stop_token(), [&] { call_.leader.Cancel(); });
    const auto on_interruption = call_.interruption.Listen([&](const absl::Status& why) {
      if (IsBreak(why)) job_.Hold(v1::JOB_STATE_WAITING, call_.leader.peer(), why);
    });
    call_.WatchAccess(proposal_.requests, proposal_.assignment.encryption);

    // A leader must not swap the job while its owner reads the review.
    if (job_.undecided_request().value_or(request_) != request_) {
      return Shareable(
          Error(Cause::kDenied, "the job changed while it waited for approval. Submit a new one."));
    }
    const std::string assignment = EncodeAssignment(proposal_.assignment);
    // An approval is of one assignment, purpose and warm start.
    job_.Edit([&](v1::Job& record) {
      if (record.assignment() != assignment || record.purpose() != proposal_.purpose ||
          record.from_job_id() != from_) {
        record.set_approved(false);
      }
      record.set_from_job_id(from_);
      record.set_purpose(proposal_.purpose);
      record.set_assignment(assignment);
      if (!proposal_.assignment.align_only)
        DescribeProtections({&proposal_.assignment.block, 1}, proposal_.assignment.encryption,
                            record);
    });
    ABSL_ASSIGN_OR_RETURN(const int64_t erasures, call_.party.erasures().Version());
    std::optional<Examined> read;
    if (std::ranges::any_of(proposal_.grants, &Grant::approval) && !job_.Snapshot().approved()) {
      job_.undecided_request() = request_;
      ABSL_ASSIGN_OR_RETURN(read, ReadInputs());
      ABSL_RETURN_IF_ERROR(AwaitOwner());
      job_.undecided_request().reset();
    }
    ABSL_RETURN_IF_ERROR(SendAdmission(call_.leader, proposal_.Admission(call_.leader)));
    ABSL_RETURN_IF_ERROR(GiveSlot(call_.leader, [&] { return TakeSlot(); }));
    job_.Release();
    // Somebody may have been forgotten while the job waited.
    if (call_.party.erasures().Version().value_or(-1) != erasures) read.reset();
    ABSL_ASSIGN_OR_RETURN(const Examined examined, read ? *std::move(read) : ReadInputs());
    Digest inputs = Hash({AsChars(examined.start.Fingerprint(examined.data)), assignment, from_});
    // Another rounding would give other summaries.
    if (examined.data.events)
      inputs = Hash({AsChars(inputs), absl::StrCat(proposal_.assignment.block.rounding)});
    ABSL_RETURN_IF_ERROR(attempt_.PinInputs(inputs));
    if (call_.audit.entry().decision.empty()) ABSL_RETURN_IF_ERROR(call_.audit.Decide("allowed"));

    TrainContext context = attempt_.Context(examined.start);
    context.admit = [&](const Split& split, const Bottom& bottom) { return Admit(split, bottom); };
    context.spend = [&](int64_t round, const Split& split) {
      return Spend(examined.data, round, split);
    };
    Assignment settled = proposal_.assignment;
    // Otherwise the width of the input, and any error about it, would tell of the chosen rows.
    settled.block.preprocesses_all_rows |=
        settled.block.protect.cut_noise > 0 && job_.Snapshot().rules() > 0;
    return PartnerTraining(call_.leader, settled, examined.data, context);
  }

 private:
  // Also shows the owner what the job asks for.
  absl::StatusOr<Examined> ReadInputs() {
    ABSL_RETURN_IF_ERROR(attempt_.BeginWork());
    absl::StatusOr<Examined> examined =
        Examine(call_.party, proposal_, job_.id(), from_, call_.audit.entry());
    if (!examined.ok()) return attempt_.UnreadableInputs(examined.status());
    DescribeInputs(examined->data, job_);
    job_.Edit([&](v1::Job& record) { record.set_input_width(examined->width); });
    if (const std::optional<Network>& bottom = examined->bottom) {
      for (const std::string& warning : BottomWarnings(*bottom, examined->width))
        attempt_.reporter().Note(warning);
    }
    return examined;
  }

  absl::Status AwaitOwner() {
    ABSL_RETURN_IF_ERROR(call_.audit.Decide("waiting"));
    job_.Hold(v1::JOB_STATE_WAITING, call_.party.name(),
              "It needs `cleave approve` or `cleave reject`.", true);
    v1::Admission pending;
    pending.set_pending(true);
    std::optional<absl::Status> verdict;
    while (!verdict) {
      // Sending is also how this side notices that the leader has given up.
      ABSL_RETURN_IF_ERROR(SendAdmission(call_.leader, pending));
      verdict = job_.AwaitVerdict(absl::Milliseconds(500));
    }
    call_.audit.entry().decision = verdict->ok() ? "approved" : "rejected";
    job_.Edit([&](v1::Job& record) { record.set_approved(verdict->ok()); });
    verdict->Update(job_.Store(call_.audit.entry()));
    // An approval counts only once it is in the audit log.
    if (!verdict->ok()) job_.Edit([](v1::Job& record) { record.set_approved(false); });
    return *verdict;
  }

  // Waits a moment for one.
  bool TakeSlot() {
    if (slot_) return slot_->Await(absl::Milliseconds(500));
    if (slot_.emplace(call_.jobs.partnering(), job_.Snapshot().created()).Await({})) return true;
    job_.Hold(v1::JOB_STATE_QUEUED, call_.party.name(), call_.jobs.QueueReason("is a partner in"));
    return false;
  }

  // The rows of `split` that each grant covers.
  std::vector<Rows> RowsByGrant(const Split& split) const {
    std::vector<Rows> rows(proposal_.grants.size());
    rows[0] = split.train;
    for (const Rows* held_out : {&split.validation, &split.test}) {
      rows.back().insert(rows.back().end(), held_out->begin(), held_out->end());
    }
    return rows;
  }

  absl::Status Spend(const PartyData& data, int64_t round, const Split& split) {
    const PartyFolder& party = call_.party;
    const std::vector<Rows> rows = RowsByGrant(split);
    const auto table = [&](size_t i) -> const Dataset& {
      return (i == 0 ? data : data.held_out()).source();
    };
    for (size_t i = 0; i < rows.size(); ++i) {
      const Grant& grant = proposal_.grants[i];
      const auto times =
          std::span(split.times).subspan(i == 0 || !data.events ? 0 : rows[0].size());
      ABSL_RETURN_IF_ERROR(
          CountPeople(party, grant, table(i), rows[i], data.events ? times : times.first(0)));
      ABSL_RETURN_IF_ERROR(party.releases().CountModel(grant, job_.id(), round));
    }
    ABSL_RETURN_IF_ERROR(SpendBudget(party, proposal_.assignment, round, split, pools_rows_, job_));
    for (size_t i = 0; i < rows.size(); ++i) {
      const Grant& grant = proposal_.grants[i];
      ABSL_RETURN_IF_ERROR(party.usage().AddFit(UsageToday(grant, job_.id(), kUseTrain), round,
                                                PeopleOf(party, grant, table(i), rows[i])));
    }
    return absl::OkStatus();
  }

  // A row counts once, however often the leader lists it.
  absl::Status Admit(const Split& split, const Bottom& bottom) {
    std::vector<Rows> rows = RowsByGrant(split);
    int64_t total = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const Grant& grant = proposal_.grants[i];
      const int64_t distinct = CountDistinct(std::move(rows[i]));
      ABSL_RETURN_IF_ERROR(
          AdmitOverlap(grant, grant.is_protected() ? CountDistinct(split.train) : distinct));
      total += distinct;
    }
    ABSL_RETURN_IF_ERROR(AdmitTo(proposal_.grants, bottom));
    ABSL_ASSIGN_OR_RETURN(pools_rows_, CheckPoolsRows(call_.party, proposal_.assignment.block,
                                                      bottom.model.network(), job_));
    AuditEntry& entry = call_.audit.entry();
    entry.rows = std::max(entry.rows, total);
    return call_.audit.Record();
  }

  PeerCall& call_;
  ActiveJob& job_;
  JobAttempt& attempt_;
  bool pools_rows_ = false;
  const Proposal& proposal_;
  // The id of the job to warm-start from, or empty.
  const std::string& from_;
  const Digest request_;
  std::optional<JobSlots::Ticket> slot_;
};

absl::Status Superseded() { return Error(Cause::kInterrupted, "the leader has called again."); }

// The calling leader's job of that id. Null if it has ended. NOT_FOUND: it has none.
absl::StatusOr<std::shared_ptr<ActiveJob>> FindLeadersJob(const PeerCall& call,
                                                          const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job record, call.party.jobs().Get(id));
  if (record.role() != v1::ROLE_PARTNER || record.leader() != call.leader.peer())
    return NotFound("");
  return call.jobs.Reopen(id);
}

// A peer without a grant makes no job. A table that cannot be read does, which is where its owner
// finds the reason.
absl::StatusOr<std::shared_ptr<ActiveJob>> FindOrOpenJob(PeerCall& call,
                                                         const absl::StatusOr<Proposal>& proposal,
                                                         const std::string& from) {
  const std::string& id = call.audit.entry().job;
  absl::StatusOr<std::shared_ptr<ActiveJob>> found = FindLeadersJob(call, id);
  if (!absl::IsNotFound(found.status())) return found;
  ABSL_RETURN_IF_ERROR(proposal.status());
  const Assignment& assignment = proposal->assignment;
  v1::Job record;
  record.set_id(id);
  record.set_name(assignment.job_name);
  record.set_leader(call.leader.peer());
  record.set_role(v1::ROLE_PARTNER);
  record.set_rules(kCurrentRules);
  record.set_from_job_id(from);
  record.set_align_only(assignment.align_only);
  if (!assignment.align_only) {
    for (const std::string& text : Cautions(assignment.encryption)) record.add_cautions(text);
  }
  return call.jobs.Open(std::move(record));
}

// What a leader is told that calls about a job which has ended here.
absl::Status EndedHere(PeerCall& call) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job record, call.jobs.Get(call.audit.entry().job));
  if (record.state() == v1::JOB_STATE_CANCELLED) return Stopped();
  return Shareable(Refused(
      record.has_failure() ? "the job has failed on this side. Its owner can see why in its status."
                           : "the job has finished on this side, so it cannot resume."));
}

}  // namespace

absl::Status ServeTraining(PeerCall& call, const v1::TrainInvitation& invitation) {
  const absl::StatusOr<Proposal> proposal =
      Guard([&] { return ReceiveProposal(call, invitation); });
  const absl::StatusOr<std::shared_ptr<ActiveJob>> found =
      Guard([&] { return FindOrOpenJob(call, proposal, invitation.from_job_id()); });
  if (!found.ok()) return ForPeers(found.status(), Decide(CauseOf(found.status()), {}));
  if (*found == nullptr) return EndedHere(call);
  ActiveJob& job = **found;
  const JobLease::Holder lease = job.lease().TakeOver(Superseded());
  if (job.Snapshot().has_ended()) return EndedHere(call);

  call.has_job = true;
  const AttemptOutcome outcome = call.jobs.Work(job, [&] {
    JobAttempt attempt(call.party, job);
    const absl::Status status = Guard([&] {
      return proposal.ok() ? PartnerJobRunner(call, job, attempt, *proposal, invitation).Run()
                           : proposal.status();
    });
    return attempt.Conclude(call.jobs.Explain(job.lease().Explain(status)), {});
  });
  if (!call.jobs.Settle(job, outcome, call.leader.peer()).ok() && outcome.status.ok()) {
    return Shareable(Error(Cause::kInterrupted, "it could not record the job's end."));
  }
  return outcome.for_peers();
}

absl::Status ServeEndNotice(PeerCall& call, const std::string& job_id, const v1::Farewell& end) {
  const absl::StatusOr<std::shared_ptr<ActiveJob>> job = FindLeadersJob(call, job_id);
  if (!absl::IsNotFound(job.status())) ABSL_RETURN_IF_ERROR(job.status());
  if (job.ok() && *job) {
    absl::Status outcome =
        end.code() == 0 ? absl::OkStatus() : FarewellError(call.leader.peer(), end);
    // A stored failure with this code would be taken for one that can be resumed.
    if (absl::IsResourceExhausted(outcome))
      outcome = Restated(outcome, UsualCode(Cause::kEndedAtPeer), outcome.message());
    const JobLease::Holder lease = (*job)->lease().TakeOver(Superseded());
    ABSL_RETURN_IF_ERROR(call.jobs.End(**job, outcome));
  }
  return ConfirmEnd(call.leader);
}

}  // namespace cleave
