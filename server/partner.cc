#include "server/partner.h"

#include <memory>
#include <utility>

#include "absl/time/clock.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/job/plan.h"
#include "core/protocol/check.h"
#include "core/protocol/describe.h"
#include "core/protocol/opening.h"
#include "core/protocol/predict.h"
#include "core/protocol/train.h"
#include "server/grant_watch.h"

namespace cleave {
namespace {

// What a leader asks this party to train, as its grant allows it.
struct Proposal {
  Assignment assignment;
  AccessRequest request;
  Grant grant;
};

// A proposal that has been found to fit this party's table and its grant's limits.
struct Examined {
  PartyData data;
  Start start;
  Network bottom;
  int64_t width;
};

void DescribeColumns(const Dataset& dataset, v1::GrantedDataset& granted) {
  for (size_t i = 0; i < dataset.table().names().size(); ++i) {
    v1::GrantedColumn& column = *granted.add_columns();
    column.set_name(dataset.table().names()[i]);
    column.set_type(Preprocessing::IsText(dataset, i) ? v1::COLUMN_TYPE_TEXT
                                                      : v1::COLUMN_TYPE_NUMBER);
  }
}

// One call from a leader, and its entry in the audit log, which is written before any data leaves.
class Visit {
 public:
  Visit(const Party& party, JobBoard& board, Link& leader)
      : party_(party), board_(board), leader_(leader), entry_{.who = leader.peer()} {}

  absl::Status Serve() {
    ABSL_ASSIGN_OR_RETURN(const v1::Invitation invitation, AwaitInvitation(party_.name(), leader_));
    entry_.action =
        v1::Invitation::descriptor()->FindFieldByNumber(invitation.purpose_case())->name();
    if (invitation.has_describe()) return Describe();
    if (invitation.has_check()) return Check(invitation.check());
    entry_.job = invitation.job_id();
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

  // This party's part of a job that the leader led.
  absl::StatusOr<Part> PartOf(const std::string& job_id) const {
    const absl::StatusOr<v1::Job> job = party_.jobs().Get(job_id);
    if (!job.ok() && !absl::IsNotFound(job.status())) return job.status();
    // One answer for all, so that a peer cannot find out about other leaders' jobs.
    if (!job.ok() || job->role() != v1::ROLE_PARTNER || job->leader() != leader_.peer() ||
        job->deleted()) {
      return Shareable(Refused("it holds no part of ", job_id, " for ", leader_.peer(), "."));
    }
    absl::StatusOr<Part> part = party_.jobs().LoadPart(job_id);
    if (part.ok()) return part;
    return WithPeerMessage(part.status(), absl::StrCat("its part of ", job_id, " cannot be read."));
  }

  absl::StatusOr<Proposal> Receive(const v1::TrainInvitation& invitation) {
    ABSL_ASSIGN_OR_RETURN(Assignment assignment,
                          Shareable(DecodeAssignment(invitation.assignment())));
    PartyBlock& block = assignment.block;
    entry_.dataset = block.dataset;
    AccessRequest request = {leader_.peer(), block.dataset, kUseTrain, block.columns,
                             block.weights};
    ABSL_ASSIGN_OR_RETURN(Grant grant, party_.registry().Allow(request));
    if (!grant.bottom.is_null()) block.bottom = grant.bottom;
    if (!grant.optimizer.is_null()) {
      ABSL_ASSIGN_OR_RETURN(block.optimizer,
                            ParseOptimizer(grant.optimizer, "the grant's optimizer"));
    }
    return Proposal{std::move(assignment), std::move(request), std::move(grant)};
  }

  // `from` is an earlier job's id, or empty.
  absl::StatusOr<Examined> Examine(const Proposal& proposal, const std::string& from) {
    const PartyBlock& block = proposal.assignment.block;
    ABSL_ASSIGN_OR_RETURN(Dataset dataset, party_.registry().ReadGranted(proposal.grant));
    ABSL_ASSIGN_OR_RETURN(PartyData data, BindPartner(block, std::move(dataset)));
    entry_.detail = "columns: " + Listed(data.FeatureNames(), 100);
    Start start;
    if (!from.empty()) {
      ABSL_ASSIGN_OR_RETURN(Part earlier, PartOf(from));
      // Its weights are only as secret as that job's were.
      ABSL_RETURN_IF_ERROR(AdmitBottom(proposal.grant, earlier.bottom.value().model.network()));
      start.earlier = std::move(earlier);
    } else if (block.weights) {
      ABSL_ASSIGN_OR_RETURN(start.weights, party_.registry().ReadWeights(*block.weights));
    }
    std::vector<std::string> unread;
    ABSL_ASSIGN_OR_RETURN(const Preprocessing fitted,
                          start.PreprocessingFor(block, data, data.usable, unread));
    ABSL_ASSIGN_OR_RETURN(Network bottom,
                          Shareable(PlanBottom(block, proposal.assignment.train,
                                               block.form.SpecFor(fitted.width()))));
    ABSL_RETURN_IF_ERROR(AdmitBottom(proposal.grant, bottom));
    return Examined{std::move(data), std::move(start), std::move(bottom), fitted.width()};
  }

  absl::Status Check(const v1::TrainInvitation& invitation) {
    ABSL_ASSIGN_OR_RETURN(const Proposal proposal, Receive(invitation));
    ABSL_ASSIGN_OR_RETURN(const Examined examined, Examine(proposal, ""));
    ABSL_RETURN_IF_ERROR(Decide("allowed"));
    return PartnerCheck(leader_, proposal.assignment, examined.data, examined.start,
                        AdmissionOf(proposal.grant));
  }

  static v1::Admission AdmissionOf(const Grant& grant) {
    v1::Admission admission;
    admission.set_own_bottom(!grant.bottom.is_null());
    admission.set_own_optimizer(!grant.optimizer.is_null());
    return admission;
  }

  absl::Status AwaitOwner(LiveJob& job) {
    ABSL_RETURN_IF_ERROR(Decide("waiting"));
    job.Advance(v1::JOB_STATE_WAITING, {});
    spdlog::info("{}: waiting for `cleave approve` or `cleave reject`", job.id());
    v1::Admission pending;
    pending.set_pending(true);
    std::optional<absl::Status> verdict;
    while (!verdict) {
      // Sending is also how this side notices that the leader has given up.
      ABSL_RETURN_IF_ERROR(SendAdmission(leader_, pending));
      verdict = job.AwaitVerdict(std::chrono::milliseconds(500));
    }
    ABSL_RETURN_IF_ERROR(Decide(verdict->ok() ? "approved" : "rejected"));
    return *verdict;
  }

  absl::Status RunJob(const Proposal& proposal, const std::string& from, LiveJob& job) {
    ABSL_ASSIGN_OR_RETURN(const Examined examined, Examine(proposal, from));
    job.Describe(examined.data);
    job.DescribeBottom(proposal.assignment, examined.width);
    for (const std::string& warning : BottomWarnings(examined.bottom, examined.width))
      job.Note(warning);
    ABSL_RETURN_IF_ERROR(proposal.grant.approval ? AwaitOwner(job) : Decide("allowed"));
    ABSL_RETURN_IF_ERROR(SendAdmission(leader_, AdmissionOf(proposal.grant)));
    TrainContext context = job.Context(examined.start);
    context.admit = [&](const Split& split, const Network& bottom) -> absl::Status {
      ABSL_RETURN_IF_ERROR(
          AdmitOverlap(proposal.grant, std::ssize(split.train) + std::ssize(split.validation)));
      ABSL_RETURN_IF_ERROR(AdmitBottom(proposal.grant, bottom));
      entry_.rows = std::ssize(split.train) + std::ssize(split.validation);
      return party_.audit().Record(entry_);
    };
    return PartnerTraining(leader_, proposal.assignment, examined.data, context);
  }

  // A peer without a grant makes no job. A table that cannot be read does, which is where its owner
  // finds the reason.
  absl::Status Train(const v1::TrainInvitation& invitation) {
    ABSL_ASSIGN_OR_RETURN(const Proposal proposal, Receive(invitation));
    v1::Job record;
    record.set_id(entry_.job);
    record.set_name(proposal.assignment.job_name);
    record.set_leader(leader_.peer());
    record.set_role(v1::ROLE_PARTNER);
    record.set_from_job_id(invitation.from_job_id());
    ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job, board_.Open(std::move(record)));
    has_job_ = true;
    const std::stop_callback on_stop(job->stop_token(), [&] { leader_.Cancel(); });
    GrantWatch watch(party_, proposal.request, leader_);
    return board_.Run(
        *job, [&] { return watch.Explain(RunJob(proposal, invitation.from_job_id(), *job)); });
  }

  absl::Status Predict(const v1::PredictInvitation& invitation) {
    entry_.dataset = invitation.dataset();
    const DeviceScope compute = board_.Compute();
    ABSL_ASSIGN_OR_RETURN(const Part part, PartOf(entry_.job));
    const Bottom& bottom = part.bottom.value();
    const AccessRequest request = {leader_.peer(), entry_.dataset, kUsePredict,
                                   bottom.preprocessing.columns()};
    entry_.detail = "columns: " + Listed(request.columns, 100);
    ABSL_ASSIGN_OR_RETURN(const Grant grant, party_.registry().Allow(request));
    // A model that another dataset's grant let in must suit this one's too.
    ABSL_RETURN_IF_ERROR(AdmitBottom(grant, bottom.model.network()));
    ABSL_ASSIGN_OR_RETURN(const Dataset dataset, party_.registry().ReadGranted(grant));
    ABSL_RETURN_IF_ERROR(Decide("allowed"));
    GrantWatch watch(party_, request, leader_);
    ABSL_RETURN_IF_ERROR(
        watch.Explain(PartnerPrediction(leader_, bottom, dataset, [&](int64_t rows) {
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
  Link& leader_;
  AuditEntry entry_;
  // If so, the board logs how it ends.
  bool has_job_ = false;
};

}  // namespace

void ServeLeader(const Party& party, JobBoard& board, Link& leader) {
  const std::stop_callback on_shutdown(board.shutdown_token(), [&] { leader.Cancel(); });
  Visit visit(party, board, leader);
  const absl::Status outcome = board.Explain(Guard([&] { return visit.Serve(); }));
  visit.Finish(outcome);
  leader.Close(FarewellFor(outcome));
}

}  // namespace cleave
