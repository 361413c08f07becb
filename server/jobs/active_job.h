// The record of a job that has not ended here. It changes in memory, and Store makes that last.
// Safe from any thread, but only the holder of its lease works on the job.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/party/folder.h"
#include "server/jobs/job_lease.h"
#include "server/runtime/clock.h"

namespace cleave {

// Job.rules for a new job.
inline constexpr int32_t kCurrentRules = 1;

class ActiveJob {
 public:
  // `record` is in the party's database already. `party` and `clock` must outlive this.
  ActiveJob(const PartyFolder& party, const Clock& clock, v1::Job record, CheckpointFiles files);

  const std::string& id() const { return id_; }
  JobLease& lease() { return lease_; }
  const CheckpointFiles& checkpoint_files() const { return files_; }

  // Without epochs, which go straight to the database. A partner's job shows as paused once it has
  // waited for its leader as long as this party would retry.
  v1::Job Snapshot() const;
  void Edit(const std::function<void(v1::Job&)>& edit);
  absl::Status Store() const;
  // The same, in one transaction with `entry`, which is in the audit log and is brought up to date.
  absl::Status Store(const AuditEntry& entry) const;

  // Shows, and logs, why the job is not running. `state` is waiting, queued or paused.
  void Hold(v1::JobState state, const std::string& party, std::string_view reason,
            bool approval = false);
  // The same after a failure, whose cause is shown too.
  void Hold(v1::JobState state, const std::string& party, const absl::Status& failure);
  // Ends a hold. Progress does not, as a step may outlast its link.
  void Release();

  // Takes the owner's approval or rejection. False if this is not a partner's job that is waiting
  // for one.
  bool TakeVerdict(const absl::Status& verdict);
  // Nothing if none has come within `time`.
  std::optional<absl::Status> AwaitVerdict(absl::Duration time);
  // A hash of what the leader has asked for, while the owner has yet to decide on it. Only for the
  // holder of the lease.
  std::optional<Digest>& undecided_request() { return undecided_request_; }

  // Stores how the job ended, and removes its checkpoints. If that fails, Snapshot is the only true
  // record.
  absl::Status End(const absl::Status& outcome);
  // Returns once the job has ended, or after `time`.
  void AwaitEnd(absl::Duration time) const;

 private:
  void SetHold(v1::JobState state, v1::Hold hold);

  const PartyFolder& party_;
  const Clock& clock_;
  const std::string id_;
  const CheckpointFiles files_;
  JobLease lease_;
  std::optional<Digest> undecided_request_;

  // Held while storing, so that an older record never replaces a newer.
  mutable absl::Mutex storing_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable absl::Mutex mutex_;
  v1::Job record_ ABSL_GUARDED_BY(mutex_);
  absl::Duration held_since_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> verdict_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
