// One attempt at a job, by its leader or by a partner: from one connection until it succeeds or
// fails. Used by the thread that holds the job's lease.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>

#include "core/align/alignment_store.h"
#include "core/session/failure.h"
#include "server/jobs/job_reporter.h"
#include "server/jobs/job_storage.h"

namespace cleave {

struct AttemptOutcome {
  // Whether the job is over, as done, failed or cancelled.
  bool ends_job() const { return status.ok() || disposition == Disposition::kFail; }
  // What to close the links with.
  absl::Status for_peers() const { return ForPeers(status, disposition); }

  absl::Status status;
  // For a `status` that is not OK.
  Disposition disposition = Disposition::kPause;
};

class JobAttempt {
 public:
  // Both must outlive this.
  JobAttempt(const PartyFolder& party, ActiveJob& job);
  JobAttempt(const JobAttempt&) = delete;
  JobAttempt& operator=(const JobAttempt&) = delete;
  ~JobAttempt();

  // Call it before the attempt reads its tables. It fails as CountAttempt does.
  absl::Status BeginWork();

  // Records the fingerprint of what the job trains from. Cause::kInputsChanged: it had another.
  absl::Status PinInputs(const Digest& inputs);
  // For an `error` in reading those inputs: Cause::kInputsChanged if they could be read before.
  absl::Status UnreadableInputs(const absl::Status& error) const;

  Reporter& reporter() { return reporter_; }
  // For the protocol. It refers to this object and to `start`.
  TrainContext Context(const WarmStart& start);

  // What `status` does to the job. This fills in what `state` says about checkpoints.
  AttemptOutcome Conclude(const absl::Status& status, RetryState state);

 private:
  const PartyFolder& party_;
  ActiveJob& job_;
  JobReporter reporter_;
  JobStorage storage_;
  AlignmentStore alignments_;
  const bool resumed_;
  // Set once the attempt is counted. A stop clears the count, as the daemon may exit before the
  // attempt ends.
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace cleave
