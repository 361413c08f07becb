#include "server/jobs/job_attempt.h"

#include "core/base/status.h"
#include "server/jobs/crash_count.h"
#include "server/workers/worker_runner.h"

namespace cleave {

JobAttempt::JobAttempt(const PartyFolder& party, ActiveJob& job)
    : party_(party),
      job_(job),
      reporter_(party, job),
      storage_(party, job),
      alignments_(party.database()),
      resumed_(!storage_.List().empty()) {}

JobAttempt::~JobAttempt() {
  if (on_stop_) ClearCrashCount(job_).IgnoreError();
}

absl::Status JobAttempt::BeginWork() {
  if (on_stop_) return absl::OkStatus();
  absl::Status counted = CountAttempt(job_);
  on_stop_.emplace(job_.lease().stop_token(), [this] { ClearCrashCount(job_).IgnoreError(); });
  return counted;
}

absl::Status JobAttempt::PinInputs(const Digest& inputs) {
  const std::string earlier = job_.Snapshot().inputs();
  if (earlier == AsChars(inputs)) return absl::OkStatus();
  if (earlier.empty()) {
    job_.Edit([&](v1::Job& record) { record.set_inputs(AsChars(inputs)); });
    return job_.Store();
  }
  return Shareable(Error(Cause::kInputsChanged, "the data of ", party_.name(),
                         " has changed since the job began: a table, its settings, the grant or "
                         "the starting weights. Restore it, or cancel the job."));
}

absl::Status JobAttempt::UnreadableInputs(const absl::Status& error) const {
  const Cause cause = CauseOf(error);
  if (job_.Snapshot().inputs().empty() || (cause != Cause::kBadInput && cause != Cause::kUnknown))
    return error;
  const std::string what = absl::StrCat("the data of ", party_.name(),
                                        " has changed since the job began, or cannot be read");
  return WithPeerMessage(Error(Cause::kInputsChanged, what, ": ", error.message()),
                         what + ". Its owner can see why in its status.");
}

TrainContext JobAttempt::Context(const WarmStart& start) {
  return {.self = party_.name(),
          .job_id = job_.id(),
          .secret = party_.secret(),
          .reporter = reporter_,
          .checkpoints = storage_,
          .alignments = alignments_,
          .stop = job_.lease().stop_token(),
          .start = start,
          .checkpoint_interval = party_.config().checkpoint,
          .notary = SignerFor(party_),
          .ledger = party_.label_ledger(),
          .workers = RunnerOnWorkers(party_.config().workers, job_.lease().stop_token())};
}

AttemptOutcome JobAttempt::Conclude(const absl::Status& status, RetryState state) {
  state.resumed = resumed_;
  state.has_checkpoints = !storage_.List().empty();
  AttemptOutcome outcome = {status, Decide(CauseOf(status), state)};
  if (CauseOf(status) == Cause::kOverLimit && !outcome.ends_job()) {
    outcome.status = WithPeerMessage(
        Restated(
            status, status.code(),
            absl::StrCat(status.message(),
                         " To keep this job, raise the limit, send the daemon SIGHUP and resume.")),
        "the job is now past one of its limits. Its owner can see which in its status.");
  }
  return outcome;
}

}  // namespace cleave
