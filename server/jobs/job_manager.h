// All of a daemon's jobs, running and ended. Safe from any thread.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/party/folder.h"
#include "core/tensor/device.h"
#include "server/jobs/job_attempt.h"
#include "server/runtime/job_slots.h"

namespace cleave {

class JobManager {
 public:
  // `party` and `clock` must outlive this.
  JobManager(const PartyFolder& party, Clock& clock, c10::Device device);
  JobManager(const JobManager&) = delete;
  JobManager& operator=(const JobManager&) = delete;
  ~JobManager() { Shutdown(); }

  // Takes `jobs` and `threads` from the party's current settings.
  void Reconfigure();
  int compute_threads() const { return compute_threads_; }
  Clock& clock() const { return clock_; }

  // Gives the calling thread the party's compute threads, and its device while the result lives.
  DeviceScope Compute() const;

  // Null if the party has no workers, or if as many predictions as there are `jobs` have some.
  std::shared_ptr<BottomRunner> WorkersToPredict(std::stop_token stop) const;

  // Stores a new job, of which `record` has the id, the name, the leader and the role.
  absl::StatusOr<std::shared_ptr<ActiveJob>> Open(v1::Job record,
                                                  const v1::TrainRequest& request = {});
  // A job that has not ended, perhaps from before the daemon started. Null if it has ended.
  // NOT_FOUND: there is no such job.
  absl::StatusOr<std::shared_ptr<ActiveJob>> Reopen(const std::string& id);

  // Makes a stored job that is not active into one, with `record` in place of its stored record.
  absl::StatusOr<std::shared_ptr<ActiveJob>> Activate(v1::Job record);

  // Runs `body` for a job whose lease this thread holds, with the compute threads that the job
  // started with. The daemon's shutdown stops it, with Cause::kInterrupted.
  AttemptOutcome Work(ActiveJob& job, const std::function<AttemptOutcome()>& body) const;
  // Ends the job, or holds it for `party`, as `outcome` says. Returns whether an end was stored.
  absl::Status Settle(ActiveJob& job, const AttemptOutcome& outcome, const std::string& party);
  // Records how such a job ended, unless it has already. Returns whether that is stored.
  absl::Status End(ActiveJob& job, const absl::Status& outcome);

  // Runs `body` on a thread of its own, unless the daemon is shutting down.
  void Spawn(std::function<void()> body);

  // The two are apart, so that daemons which lead each other's jobs never wait for each other.
  JobSlots& leading() { return leading_; }
  JobSlots& partnering() { return partnering_; }
  // Why a job that has no slot yet is queued.
  std::string QueueReason(std::string_view doing) const;

  // The job as it is now, with its epochs after number `after`.
  absl::StatusOr<v1::Job> Get(const std::string& id, int64_t after = 0) const;
  // A page, as JobRecords::List gives it, but with running jobs as they are now.
  absl::StatusOr<std::vector<v1::Job>> List(std::string_view after, int64_t limit,
                                            bool newest_first = false) const;
  // The jobs for which NeedsAttention holds, in no order. It reads no record of any other job that
  // has ended, so tell it of each stored one at the start. Amend does that itself.
  absl::StatusOr<std::vector<v1::Job>> ListNeedingAttention() const;
  void NoteAttention(const v1::Job& record);
  // Returns once the job has ended, or after `time`.
  void AwaitEnd(const std::string& id, absl::Duration time) const;

  // Passes on the owner's approval or rejection, of a job or of its model's first uses.
  // FAILED_PRECONDITION: nothing of that job is waiting for one from here.
  absl::Status GiveVerdict(const std::string& id, const absl::Status& verdict);
  // Removes this party's part. FAILED_PRECONDITION: the job has not ended.
  absl::Status Delete(const std::string& id);
  // Changes the record of a job that has ended.
  absl::Status Amend(const std::string& id, const std::function<void(v1::Job&)>& edit);

  // Stops every job, so that it can resume later, refuses new ones, and waits for its threads.
  void Shutdown();
  std::stop_token shutdown_token() const { return shutdown_.get_token(); }
  // `outcome`, unless it is a cancellation that the shutdown caused, which is then named.
  absl::Status Explain(const absl::Status& outcome) const;

 private:
  std::shared_ptr<ActiveJob> Find(const std::string& id) const;

  const PartyFolder& party_;
  Clock& clock_;
  c10::Device device_;
  std::atomic<int> compute_threads_ = 1;
  JobSlots leading_{0};
  JobSlots partnering_{0};
  mutable JobSlots predicting_{0};
  std::stop_source shutdown_;

  // Held while a job's record is read and written outside an ActiveJob. The database may make
  // that slow, so lookups do not take it.
  absl::Mutex changing_ ABSL_ACQUIRED_BEFORE(mutex_);
  mutable absl::Mutex mutex_;
  // Also those whose end could not be stored.
  std::map<std::string, std::shared_ptr<ActiveJob>> active_ ABSL_GUARDED_BY(mutex_);
  // The jobs that have needed attention after their end.
  std::set<std::string> noted_ ABSL_GUARDED_BY(mutex_);
  std::list<std::future<void>> threads_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
