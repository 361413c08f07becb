#include "server/partner.h"

#include <memory>
#include <utility>

#include "absl/time/clock.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/job/cautions.h"
#include "core/job/plan.h"
#include "core/protocol/check.h"
#include "core/protocol/describe.h"
#include "core/protocol/joining.h"
#include "core/protocol/opening.h"
#include "core/protocol/predict.h"
#include "core/protocol/train.h"
#include "server/grant_watch.h"
#include "server/proposal.h"
#include "server/safeguards.h"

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

// One call from a leader, and its entry in the audit log, which is written before any data leaves.
class Visit {
 public:
  Visit(const Party& party, JobBoard& board, Allowances& allowances, Link& leader,
        const Silence& silence)
      : party_(party),
        board_(board),
        allowances_(allowances),
        leader_(leader),
        silence_(silence),
        entry_{.who = leader.peer()} {}

  absl::Status Serve() {
    ABSL_ASSIGN_OR_RETURN(const v1::Invitation invitation, AwaitInvitation(party_.name(), leader_));
    // It shows and sends nothing, so it is not audited.
    if (invitation.has_end()) return HearEnd(invitation.job_id(), invitation.end());
    entry_.action =
        v1::Invitation::descriptor()->FindFieldByNumber(invitation.purpose_case())->name();
    if (invitation.has_describe()) return Describe();
    if (invitation.has_check()) return Check(invitation.check());
    entry_.job = invitation.job_id();
    if (invitation.has_score()) {
      entry_.dataset = invitation.score().dataset();
      const DeviceScope compute = board_.Compute();
      return ServeLookups(party_, allowances_, leader_, entry_);
    }
    return invitation.has_train() ? Train(invitation.train()) : Predict(invitation.predict());
  }

  void Finish(const absl::Status& outcome) {
    if (!outcome.ok() && !has_job_)
      spdlog::warn("a call from {} ended: {}", leader_.peer(), outcome.message());
    if (entry_.action.empty()) return;
    if (entry_.decision.empty() ||
        (absl::IsPermissionDenied(outcome) && entry_.rows == 0 && entry_.decision != "rejected")) {
      entry_.decision = "refused";
    }
    if (!outcome.ok()) {
      absl::StrAppend(&entry_.detail, entry_.detail.empty() ? "" : "; ",
                      Printable(Shortened(outcome.message(), 1000)));
    }
    entry_.bytes = leader_.traffic().sent;
    if (const absl::Status stored = party_.audit().Record(entry_); !stored.ok()) {
      spdlog::error("the end of a call from {} could not be audited: {}", leader_.peer(),
                    stored.message());
    }
  }

 private:
  absl::Status Decide(const char* decision) {
    entry_.decision = decision;
    return party_.audit().Record(entry_);
  }

  absl::StatusOr<Proposal> Receive(const v1::TrainInvitation& invitation) {
    Proposal proposal;
    ABSL_ASSIGN_OR_RETURN(proposal.assignment,
                          Shareable(DecodeAssignment(invitation.assignment())));
    if (proposal.assignment.align_only) entry_.action = "align";
    PartyBlock& block = proposal.assignment.block;
    std::vector<std::string> datasets = {block.dataset};
    if (block.validation_dataset.value_or(block.dataset) != block.dataset) {
      datasets.push_back(block.validation_dataset.value());
    }
    entry_.dataset = Listed(datasets);
    for (const std::string& dataset : datasets) {
      proposal.requests.push_back({leader_.peer(), dataset, kUseTrain, block.columns,
                                   dataset == block.dataset ? block.weights : std::nullopt});
      ABSL_ASSIGN_OR_RETURN(proposal.grants.emplace_back(),
                            party_.registry().Allow(proposal.requests.back()));
    }
    ABSL_RETURN_IF_ERROR(AdmitProtections(party_, proposal.assignment));
    const Grant& grant = proposal.grant();
    if (!grant.bottom.is_null()) block.bottom = grant.bottom;
    if (!grant.optimizer.is_null()) {
      ABSL_ASSIGN_OR_RETURN(block.optimizer,
                            ParseOptimizer(grant.optimizer, "the grant's optimizer"));
    }
    return proposal;
  }

  absl::StatusOr<Examined> Read(const Proposal& proposal, const std::string& from) {
    ABSL_ASSIGN_OR_RETURN(Examined examined, Examine(party_, proposal, from));
    if (examined.bottom) entry_.detail = "columns: " + Listed(examined.data.FeatureNames(), 100);
    return examined;
  }

  absl::Status Check(const v1::TrainInvitation& invitation) {
    ABSL_ASSIGN_OR_RETURN(const Proposal proposal, Receive(invitation));
    ABSL_ASSIGN_OR_RETURN(const Examined examined, Read(proposal, ""));
    ABSL_RETURN_IF_ERROR(Decide("allowed"));
    return PartnerCheck(leader_, proposal.assignment, examined.data, examined.start,
                        AdmissionOf(proposal.grant()));
  }

  static v1::Admission AdmissionOf(const Grant& grant) {
    v1::Admission admission;
    admission.set_own_bottom(!grant.bottom.is_null());
    admission.set_own_optimizer(!grant.optimizer.is_null());
    return admission;
  }

  absl::Status AwaitOwner(LiveJob& job) {
    ABSL_RETURN_IF_ERROR(Decide("waiting"));
    job.Hold(v1::JOB_STATE_WAITING, party_.name(), "It needs `cleave approve` or `cleave reject`.",
             true);
    v1::Admission pending;
    pending.set_pending(true);
    std::optional<absl::Status> verdict;
    while (!verdict) {
      // Sending is also how this side notices that the leader has given up.
      ABSL_RETURN_IF_ERROR(SendAdmission(leader_, pending));
      verdict = job.AwaitVerdict(std::chrono::milliseconds(500));
    }
    ABSL_RETURN_IF_ERROR(Decide(verdict->ok() ? "approved" : "rejected"));
    return verdict->ok() ? job.Store() : *verdict;
  }

  // A row counts once, however often the leader lists it.
  absl::Status Admit(const Proposal& proposal, const Split& split, const Bottom& bottom) {
    std::vector<Rows> rows(proposal.grants.size());
    rows[0] = split.train;
    for (const Rows* held_out : {&split.validation, &split.test}) {
      rows.back().insert(rows.back().end(), held_out->begin(), held_out->end());
    }
    int64_t total = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const int64_t distinct = CountDistinct(std::move(rows[i]));
      ABSL_RETURN_IF_ERROR(AdmitOverlap(proposal.grants[i], distinct));
      total += distinct;
    }
    ABSL_RETURN_IF_ERROR(AdmitTo(proposal.grants, bottom));
    entry_.rows = std::max(entry_.rows, total);
    return party_.audit().Record(entry_);
  }

  // Reads the tables, and shows the owner what the job asks for.
  absl::StatusOr<Examined> ReadFor(LiveJob& job, const Proposal& proposal,
                                   const std::string& from) {
    absl::StatusOr<Examined> examined = Read(proposal, from);
    if (!examined.ok()) return job.Unreadable(examined.status());
    job.Describe(examined->data);
    if (const std::optional<Network>& bottom = examined->bottom) {
      job.Edit([&](v1::Job& record) { record.set_input_width(examined->width); });
      for (const std::string& warning : BottomWarnings(*bottom, examined->width)) job.Note(warning);
    }
    return examined;
  }

  absl::Status RunJob(const Proposal& proposal, const std::string& from, LiveJob& job) {
    job.Release();
    const std::string assignment = EncodeAssignment(proposal.assignment);
    // An approval is of one assignment.
    job.Edit([&](v1::Job& record) {
      if (record.assignment() != assignment) record.set_approved(false);
      record.set_assignment(assignment);
    });
    std::optional<Examined> read;
    if (std::ranges::any_of(proposal.grants, &Grant::approval) && !job.Snapshot().approved()) {
      ABSL_ASSIGN_OR_RETURN(read, ReadFor(job, proposal, from));
      ABSL_RETURN_IF_ERROR(AwaitOwner(job));
    }
    ABSL_RETURN_IF_ERROR(SendAdmission(leader_, AdmissionOf(proposal.grant())));
    std::optional<Places::Ticket> place;
    ABSL_RETURN_IF_ERROR(GivePlace(leader_, [&] {
      if (place) return place->Await(std::chrono::milliseconds(500));
      if (place.emplace(board_.partnering(), job.Snapshot().created()).Await({})) return true;
      job.Hold(v1::JOB_STATE_QUEUED, party_.name(), board_.QueueReason("is a partner in"));
      return false;
    }));
    job.Release();
    ABSL_ASSIGN_OR_RETURN(const Examined examined,
                          read ? *std::move(read) : ReadFor(job, proposal, from));
    ABSL_RETURN_IF_ERROR(
        job.Pin(Hash({AsChars(examined.start.Fingerprint(examined.data)), assignment, from})));
    if (entry_.decision.empty()) ABSL_RETURN_IF_ERROR(Decide("allowed"));
    TrainContext context = job.Context(examined.start);
    context.admit = [&](const Split& split, const Bottom& bottom) {
      return Admit(proposal, split, bottom);
    };
    context.spend = [&](int64_t round, const Split& split) {
      return SpendBudget(party_, proposal.assignment, round, split, job);
    };
    return PartnerTraining(leader_, proposal.assignment, examined.data, context);
  }

  // This leader's job of that id, if it can go on. Null if it has ended. NOT_FOUND: it has none.
  absl::StatusOr<std::shared_ptr<LiveJob>> OwnJob(const std::string& id, bool again) {
    ABSL_ASSIGN_OR_RETURN(const v1::Job record, party_.jobs().Get(id));
    if (record.role() != v1::ROLE_PARTNER || record.leader() != leader_.peer())
      return absl::NotFoundError("");
    return board_.Reopen(id, again);
  }

  absl::Status HearEnd(const std::string& id, const v1::Farewell& end) {
    const absl::StatusOr<std::shared_ptr<LiveJob>> job = OwnJob(id, false);
    if (!absl::IsNotFound(job.status())) ABSL_RETURN_IF_ERROR(job.status());
    if (job.ok() && *job) {
      const absl::Status outcome =
          end.code() == 0 ? absl::OkStatus() : FarewellError(leader_.peer(), end);
      const LiveJob::Shift shift = (*job)->TakeOver(Superseded());
      ABSL_RETURN_IF_ERROR(board_.End(**job, outcome));
    }
    return ConfirmEnd(leader_);
  }

  static absl::Status Superseded() {
    return absl::UnavailableError("the leader has called again.");
  }

  // What a leader hears that calls about a job which has ended here.
  absl::Status Ended() const {
    ABSL_ASSIGN_OR_RETURN(const v1::Job record, board_.Get(entry_.job));
    if (record.state() == v1::JOB_STATE_CANCELLED) return Stopped();
    return Shareable(
        Refused(record.has_failure()
                    ? "the job has failed on this side. Its owner can see why in its status."
                    : "the job has finished on this side, so it cannot go on."));
  }

  absl::StatusOr<std::shared_ptr<LiveJob>> OpenJob(const Proposal& proposal,
                                                   const std::string& from) {
    v1::Job record;
    record.set_id(entry_.job);
    record.set_name(proposal.assignment.job_name);
    record.set_leader(leader_.peer());
    record.set_role(v1::ROLE_PARTNER);
    record.set_from_job_id(from);
    record.set_align_only(proposal.assignment.align_only);
    if (!record.align_only()) {
      for (const std::string& text : Cautions(proposal.assignment.encryption))
        record.add_cautions(text);
    }
    return board_.Open(std::move(record));
  }

  // A peer without a grant makes no job. A table that cannot be read does, which is where its owner
  // finds the reason.
  absl::Status Train(const v1::TrainInvitation& invitation) {
    const absl::StatusOr<Proposal> proposal = Receive(invitation);
    absl::StatusOr<std::shared_ptr<LiveJob>> found = OwnJob(entry_.job, true);
    if (absl::IsNotFound(found.status())) {
      ABSL_RETURN_IF_ERROR(proposal.status());
      found = OpenJob(*proposal, invitation.from_job_id());
    }
    ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job, found);
    if (!job) return Ended();
    const LiveJob::Shift shift = job->TakeOver(Superseded());
    if (job->Snapshot().has_ended()) return Ended();
    has_job_ = true;
    absl::Status outcome = board_.Work(*job, [&] {
      return job->Try([&]() -> absl::Status {
        ABSL_RETURN_IF_ERROR(proposal.status());
        const std::stop_callback on_stop(job->stop_token(), [&] { leader_.Cancel(); });
        const auto on_silence =
            silence_.Listen([&](const absl::Status& why) { job->HoldFor(why); });
        GrantWatch watch(party_, proposal->requests, leader_);
        return watch.Explain(board_.Explain(RunJob(*proposal, invitation.from_job_id(), *job)));
      });
    });
    if (IsBreak(outcome) || absl::IsAborted(outcome)) {
      job->Hold(IsBreak(outcome) ? v1::JOB_STATE_WAITING : v1::JOB_STATE_PAUSED, leader_.peer(),
                outcome.message());
    } else if (!board_.End(*job, outcome).ok() && outcome.ok()) {
      return Shareable(absl::UnavailableError("it could not record the job's end."));
    }
    return outcome;
  }

  absl::Status Predict(const v1::PredictInvitation& invitation) {
    entry_.dataset = invitation.dataset();
    const DeviceScope compute = board_.Compute();
    ABSL_ASSIGN_OR_RETURN(const Part part, PartFor(party_, leader_.peer(), entry_.job));
    const Bottom& bottom = part.bottom.value();
    const AccessRequest request = {leader_.peer(), entry_.dataset, kUsePredict,
                                   bottom.preprocessing.columns()};
    entry_.detail = "columns: " + Listed(request.columns, 100);
    ABSL_ASSIGN_OR_RETURN(const Grant grant, party_.registry().Allow(request));
    // A model that another dataset's grant let in must suit this one's too.
    ABSL_RETURN_IF_ERROR(AdmitTo({&grant, 1}, bottom));
    ABSL_RETURN_IF_ERROR(AdmitProtections(party_, part));
    ABSL_ASSIGN_OR_RETURN(const Dataset dataset, party_.registry().ReadGranted(grant));
    ABSL_RETURN_IF_ERROR(Decide("allowed"));
    GrantWatch watch(party_, {request}, leader_);
    AlignmentStore alignments = party_.alignments();
    const AlignContext context = {
        alignments, [](int64_t, int64_t) {},
        [&](const std::string& note) { spdlog::info("{}: {}", entry_.job, Printable(note)); }};
    ABSL_RETURN_IF_ERROR(
        watch.Explain(PartnerPrediction(leader_, part, dataset, {part, party_.secret()},
                                        party_.notary(), context, [&](int64_t rows) {
                                          entry_.rows = rows;
                                          return party_.audit().Record(entry_);
                                        })));
    spdlog::info("{}: scored dataset {} for {}", entry_.job, dataset.name(), leader_.peer());
    return absl::OkStatus();
  }

  absl::Status Describe() {
    ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, party_.registry().Grants());
    v1::Offer offer;
    for (const Grant& grant : grants) {
      if (grant.peer != leader_.peer() || grant.ExpiredAt(absl::Now())) continue;
      v1::GrantedDataset& granted = *offer.add_datasets();
      granted.set_name(grant.dataset);
      for (const std::string_view use : kUses) {
        if (grant.uses.empty() || std::ranges::count(grant.uses, use) > 0) granted.add_uses(use);
      }
      const absl::StatusOr<Dataset> dataset = party_.registry().ReadGranted(grant);
      granted.set_unreadable(!dataset.ok());
      if (dataset.ok()) DescribeColumns(*dataset, granted);
    }
    ABSL_RETURN_IF_ERROR(Decide("allowed"));
    return PartnerDescribe(leader_, offer);
  }

  const Party& party_;
  JobBoard& board_;
  Allowances& allowances_;
  Link& leader_;
  const Silence& silence_;
  AuditEntry entry_;
  // If so, the board logs how it ends.
  bool has_job_ = false;
};

}  // namespace

void ServeLeader(const Party& party, JobBoard& board, Allowances& allowances, Link& leader,
                 const Silence& silence) {
  const std::stop_callback on_shutdown(board.shutdown_token(), [&] { leader.Cancel(); });
  Visit visit(party, board, allowances, leader, silence);
  const absl::Status outcome = board.Explain(Guard([&] { return visit.Serve(); }));
  visit.Finish(outcome);
  leader.Close(FarewellFor(outcome));
}

}  // namespace cleave
