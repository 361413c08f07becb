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
  const Grant& grant() const { return grants[0]; }

  Assignment assignment;
  // For its dataset, then for any other that it validates on.
  std::vector<AccessRequest> requests;
  std::vector<Grant> grants;
};

// A proposal that has been found to fit this party's table and its grants' limits.
struct Examined {
  PartyData data;
  Start start;
  // None for a job that only aligns.
  std::optional<Network> bottom;
  int64_t width = 0;
};

absl::Status AdmitTo(std::span<const Grant> grants, const Network& bottom,
                     const Preprocessing& preprocessing) {
  for (const Grant& grant : grants) {
    ABSL_RETURN_IF_ERROR(AdmitBottom(grant, bottom, EmbeddingWeights(preprocessing)));
  }
  return absl::OkStatus();
}

absl::Status AdmitTo(std::span<const Grant> grants, const Bottom& bottom) {
  return AdmitTo(grants, bottom.model.network(), bottom.preprocessing);
}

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
    const Grant& grant = proposal.grant();
    if (!grant.bottom.is_null()) block.bottom = grant.bottom;
    if (!grant.optimizer.is_null()) {
      ABSL_ASSIGN_OR_RETURN(block.optimizer,
                            ParseOptimizer(grant.optimizer, "the grant's optimizer"));
    }
    return proposal;
  }

  // `from` is an earlier job's id, or empty.
  absl::StatusOr<Examined> Examine(const Proposal& proposal, const std::string& from) {
    const PartyBlock& block = proposal.assignment.block;
    const auto read = [&](const std::string& name) {
      return party_.registry().ReadGranted(
          *std::ranges::find(proposal.grants, name, &Grant::dataset));
    };
    ABSL_ASSIGN_OR_RETURN(PartyData data, BindPartner(block, read));
    if (proposal.assignment.align_only) return Examined{std::move(data)};
    entry_.detail = "columns: " + Listed(data.FeatureNames(), 100);
    Start start;
    if (!from.empty()) {
      ABSL_ASSIGN_OR_RETURN(Part earlier, PartOf(from));
      // Its weights are only as secret as that job's were.
      ABSL_RETURN_IF_ERROR(AdmitTo(proposal.grants, earlier.bottom.value()));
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
    ABSL_RETURN_IF_ERROR(AdmitTo(proposal.grants, bottom, fitted));
    return Examined{std::move(data), std::move(start), std::move(bottom), fitted.width()};
  }

  absl::Status Check(const v1::TrainInvitation& invitation) {
    ABSL_ASSIGN_OR_RETURN(const Proposal proposal, Receive(invitation));
    ABSL_ASSIGN_OR_RETURN(const Examined examined, Examine(proposal, ""));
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

  absl::Status RunJob(const Proposal& proposal, const std::string& from, LiveJob& job) {
    ABSL_ASSIGN_OR_RETURN(const Examined examined, Examine(proposal, from));
    job.Describe(examined.data);
    if (const std::optional<Network>& bottom = examined.bottom) {
      job.DescribeBottom(proposal.assignment, examined.width);
      for (const std::string& warning : BottomWarnings(*bottom, examined.width)) job.Note(warning);
    }
    const bool approval = std::ranges::any_of(proposal.grants, &Grant::approval);
    ABSL_RETURN_IF_ERROR(approval ? AwaitOwner(job) : Decide("allowed"));
    ABSL_RETURN_IF_ERROR(SendAdmission(leader_, AdmissionOf(proposal.grant())));
    TrainContext context = job.Context(examined.start);
    context.admit = [&](const Split& split, const Bottom& bottom) {
      return Admit(proposal, split, bottom);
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
    record.set_align_only(proposal.assignment.align_only);
    ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> job, board_.Open(std::move(record)));
    has_job_ = true;
    const std::stop_callback on_stop(job->stop_token(), [&] { leader_.Cancel(); });
    GrantWatch watch(party_, proposal.requests, leader_);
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
    ABSL_RETURN_IF_ERROR(AdmitTo({&grant, 1}, bottom));
    ABSL_ASSIGN_OR_RETURN(const Dataset dataset, party_.registry().ReadGranted(grant));
    ABSL_RETURN_IF_ERROR(Decide("allowed"));
    GrantWatch watch(party_, {request}, leader_);
    AlignmentStore alignments = party_.alignments();
    const AlignContext context = {
        alignments, [](int64_t, int64_t) {},
        [&](const std::string& note) { spdlog::info("{}: {}", entry_.job, Printable(note)); }};
    ABSL_RETURN_IF_ERROR(
        watch.Explain(PartnerPrediction(leader_, bottom, dataset, context, [&](int64_t rows) {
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
