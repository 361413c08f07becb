#include "server/attempts.h"

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <utility>

#include "core/base/status.h"
#include "core/protocol/joining.h"
#include "core/protocol/train.h"
#include "server/dial.h"

namespace cleave {
namespace {

// The time that a job has spent without a partner, and the growing pauses between its tries.
class Patience {
 public:
  explicit Patience(absl::Duration limit) : left_(limit) {}

  void Spend(std::chrono::steady_clock::duration time) { left_ -= absl::FromChrono(time); }

  // False if the time is up, or on a stop.
  bool Pause(const std::stop_token& stop) {
    if (left_ <= absl::ZeroDuration()) return false;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, pause_, [] { return false; });
    Spend(pause_);
    pause_ = std::min(2 * pause_, std::chrono::milliseconds(5000));
    return !stop.stop_requested();
  }

 private:
  absl::Duration left_;
  std::chrono::milliseconds pause_{100};
};

void MarkTold(const std::string& partner, v1::Job& record) {
  auto& untold = *record.mutable_untold();
  untold.erase(std::ranges::remove(untold, partner).begin(), untold.end());
}

class Attempts {
 public:
  Attempts(const Party& party, JobBoard& board, LiveJob& job, Launch launch)
      : party_(party),
        board_(board),
        job_(job),
        fresh_(launch.inputs.has_value()),
        inputs_(std::move(launch.inputs)),
        place_(std::move(launch.place)),
        patience_(party.config().retry) {}

  // A break if the daemon is stopping, and ABORTED to pause.
  absl::Status Run() {
    ABSL_ASSIGN_OR_RETURN(request_, party_.jobs().RequestOf(job_.id()));
    for (;; fresh_ = false) {
      const int64_t checkpoints = job_.Snapshot().checkpoints().count();
      absl::Status outcome = Attempt();
      inputs_.reset();
      // A job that was at work keeps its place for one more try, so a short break costs it no turn.
      if (!std::exchange(at_work_, false)) place_.reset();
      if (!IsBreak(outcome) || never_reached_) return outcome;
      if (job_.stop_token().stop_requested()) return Stopped();
      if (job_.Snapshot().checkpoints().count() > checkpoints)
        patience_ = Patience(party_.config().retry);
      job_.HoldFor(outcome);
      if (patience_.Pause(job_.stop_token())) continue;
      if (job_.stop_token().stop_requested()) return Stopped();
      return Blame(BlamedParty(outcome).value_or(""),
                   Error(absl::StatusCode::kAborted, outcome.message(), " Retried for ",
                         absl::FormatDuration(party_.config().retry), " (`retry` in party.yaml)."));
    }
  }

  // Whether Run's result, even a break, ends the job.
  bool never_reached() const { return never_reached_; }

 private:
  absl::Status Attempt() {
    absl::StatusOr<Submission> submission =
        At(request_.file_name(), CheckSubmission(party_, request_.job(), request_.align_only()));
    if (!submission.ok()) return absl::AbortedError(submission.status().message());
    // A job that is waiting for a partner holds no place, and one that is queued no connection.
    if (place_ || job_.Snapshot().untold().empty()) ABSL_RETURN_IF_ERROR(TakePlace());
    const auto start = std::chrono::steady_clock::now();
    bool connected = false;
    admitted_ = false;
    std::vector<std::string> told;
    absl::Status outcome = WithPartners(
        party_, submission->partners, job_.stop_token(),
        [&](Links links) {
          connected = true;
          return job_.Try([&] { return job_.Explain(Converse(links, submission->job)); });
        },
        [&](const std::string& partner) { told.push_back(partner); },
        [&](const absl::Status& why) { job_.HoldFor(why); });
    if (!IsBreak(outcome) && !absl::IsAborted(outcome)) {
      for (const std::string& partner : told) {
        // A farewell that comes before the invitation names no job, and ends none.
        if (!fresh_ && !admitted_ && partner != BlamedParty(outcome)) continue;
        job_.Edit([&](v1::Job& record) { MarkTold(partner, record); });
      }
    }
    if (connected || absl::IsCancelled(outcome)) return outcome;
    never_reached_ = fresh_;
    patience_.Spend(std::chrono::steady_clock::now() - start);
    // A daemon that dies in the handshake looks like one that refuses it.
    return Blame(
        BlamedParty(outcome).value_or(""),
        Error(fresh_ ? outcome.code() : absl::StatusCode::kUnavailable, outcome.message()));
  }

  absl::Status TakePlace() {
    if (!place_)
      place_ = std::make_unique<Places::Ticket>(board_.leading(), job_.Snapshot().created());
    if (place_->Await({})) return absl::OkStatus();
    // Whoever handed it in may have left, and a partner's outage is what often frees a place.
    fresh_ = false;
    Delay(v1::JOB_STATE_QUEUED, party_.name(), board_.QueueReason("leads"));
    while (!place_->Await(std::chrono::milliseconds(200))) {
      if (job_.stop_token().stop_requested()) return Stopped();
    }
    job_.Release();
    return absl::OkStatus();
  }

  // A job that is not going on holds no table.
  void Delay(v1::JobState state, const std::string& party, std::string_view reason) {
    inputs_.reset();
    job_.Hold(state, party, reason, state == v1::JOB_STATE_WAITING);
  }

  absl::Status Converse(Links partners, const Job& job) {
    job_.Edit([&](v1::Job& record) {
      record.clear_untold();
      for (const Link* partner : partners) record.add_untold(partner->peer());
    });
    ABSL_RETURN_IF_ERROR(job_.Store());
    ABSL_ASSIGN_OR_RETURN(
        const std::vector<v1::Admission> admissions,
        InviteToTrain(partners, job, job_.id(), request_.from_job_id(),
                      [&](const std::string& partner) {
                        place_.reset();
                        Delay(v1::JOB_STATE_WAITING, partner,
                              absl::StrCat("The owner of ", partner, " has to approve this job."));
                      }));
    admitted_ = true;
    std::vector<std::string> own_bottoms;
    for (size_t i = 0; i < partners.size(); ++i) {
      const std::string& name = partners[i]->peer();
      if (admissions[i].own_bottom()) {
        job_.Note(name + " uses its own bottom model, not the job's.");
        own_bottoms.push_back(name);
      }
      if (admissions[i].own_optimizer())
        job_.Note(name + " uses its own optimizer, not the job's.");
    }
    job_.Edit([&](v1::Job& record) {
      record.mutable_own_bottoms()->Assign(own_bottoms.begin(), own_bottoms.end());
    });
    ABSL_RETURN_IF_ERROR(TakePlace());
    ABSL_RETURN_IF_ERROR(AskForPlaces(partners, [&](const std::string& partner) {
      Delay(v1::JOB_STATE_QUEUED, partner,
            partner + " is a partner in as many jobs as it allows at once.");
    }));
    job_.Release();
    if (!inputs_) {
      absl::StatusOr<LeaderInputs> read = ReadInputsOf(party_, board_, job, request_);
      if (!read.ok()) return job_.Unreadable(read.status());
      inputs_.emplace(*std::move(read));
    }
    const auto& [data, start] = *inputs_;
    ABSL_RETURN_IF_ERROR(job_.Pin(start.Fingerprint(data)));
    job_.Describe(data);
    at_work_ = true;
    const absl::Status outcome = LeadTraining(partners, job, data, job_.Context(start));
    // Each partner then closes first, once it has stored the end, and so needs no telling.
    for (Link* partner : outcome.ok() ? partners : Links()) partner->Receive().IgnoreError();
    return IsBadInput(outcome) ? At(request_.file_name(), outcome) : outcome;
  }

  const Party& party_;
  JobBoard& board_;
  LiveJob& job_;
  bool fresh_;
  bool never_reached_ = false;
  // How far the latest attempt got.
  bool admitted_ = false;
  bool at_work_ = false;
  v1::TrainRequest request_;
  std::optional<LeaderInputs> inputs_;
  std::unique_ptr<Places::Ticket> place_;
  Patience patience_;
};

}  // namespace

absl::StatusOr<LeaderInputs> ReadInputsOf(const Party& party, const JobBoard& board, const Job& job,
                                          const v1::TrainRequest& request) {
  const std::string& from = request.from_job_id();
  ABSL_ASSIGN_OR_RETURN(Start start,
                        from.empty() ? Start() : At("--from", EarlierStart(party, board, from)));
  return At(request.file_name(), ReadInputs(party, job, std::move(start)));
}

void LeadJob(const Party& party, JobBoard& board, LiveJob& job, Launch launch) {
  bool never_reached = false;
  const absl::Status outcome = board.Work(job, [&] {
    Attempts attempts(party, board, job, std::move(launch));
    absl::Status status = attempts.Run();
    never_reached = attempts.never_reached();
    return status;
  });
  if (absl::IsAborted(outcome)) {
    job.Hold(v1::JOB_STATE_PAUSED, BlamedParty(outcome).value_or(party.name()), outcome.message());
    job.Store().IgnoreError();
  } else if (!IsBreak(outcome) || never_reached) {
    board.End(job, outcome).IgnoreError();
  }
}

void TellPartners(const Party& party, JobBoard& board, const std::string& job_id) {
  Patience patience(party.config().retry);
  do {
    const absl::StatusOr<v1::Job> job = board.Get(job_id, std::numeric_limits<int64_t>::max());
    // After a full disk, the job may yet go on.
    if (!job.ok() || !job->has_ended() || FailedOnFullDisk(*job)) return;
    v1::Farewell end;
    end.set_code(job->failure().code());
    end.set_message(job->state() == v1::JOB_STATE_CANCELLED ? "the job was cancelled."
                                                            : "the job has failed.");
    const auto start = std::chrono::steady_clock::now();
    bool all = true;
    for (const std::string& partner : job->untold()) {
      const absl::StatusOr<Card> card = PartnerCard(party, partner);
      if (card.ok() && !WithPartners(party, {&*card, 1}, board.shutdown_token(), [&](Links links) {
                          return TellEnd(party.name(), *links[0], job_id, end);
                        }).ok()) {
        all = false;
        continue;
      }
      board.Amend(job_id, [&](v1::Job& record) { MarkTold(partner, record); }).IgnoreError();
    }
    if (all) return;
    patience.Spend(std::chrono::steady_clock::now() - start);
  } while (patience.Pause(board.shutdown_token()));
}

}  // namespace cleave
