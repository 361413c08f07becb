// All of a daemon's jobs, running and ended. Safe from any thread.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "core/party/party.h"
#include "server/live_job.h"
#include "server/places.h"

namespace cleave {

class JobBoard {
 public:
  JobBoard(const Party& party, c10::Device device, int threads)
      : party_(party),
        device_(device),
        compute_threads_(threads),
        leading_(party.config().jobs),
        partnering_(party.config().jobs) {}
  JobBoard(const JobBoard&) = delete;
  JobBoard& operator=(const JobBoard&) = delete;
  ~JobBoard() { Shutdown(); }

  // Gives the calling thread the party's compute threads, and its device while the result lives.
  DeviceScope Compute() const;

  // Stores a new job, of which `record` has the id, the name, the leader and the role.
  absl::StatusOr<std::shared_ptr<LiveJob>> Open(v1::Job record,
                                                const v1::TrainRequest& request = {});

  // A job that has not ended, perhaps from before the daemon started. With `again`, one that failed
  // on a full disk is taken up too. Null for any other. NOT_FOUND: there is no such job.
  absl::StatusOr<std::shared_ptr<LiveJob>> Reopen(const std::string& id, bool again = false);

  // Runs `body` for a job whose shift this thread has, with the threads that the job started with.
  // The daemon's shutdown stops it, as a break.
  absl::Status Work(LiveJob& job, const std::function<absl::Status()>& body) const;

  // Records how such a job ended, unless it has already. Returns whether that is stored.
  absl::Status End(LiveJob& job, const absl::Status& outcome);

  // Runs `body` on a thread of its own, unless the daemon is shutting down.
  void Spawn(std::function<void()> body);

  // The two are apart, so that daemons which lead each other's jobs never wait for each other.
  Places& leading() { return leading_; }
  Places& partnering() { return partnering_; }
  // Why a job that has no place yet is queued.
  std::string QueueReason(std::string_view doing) const;

  // The job as it is now, with its epochs after number `after`.
  absl::StatusOr<v1::Job> Get(const std::string& id, int64_t after = 0) const;

  // Oldest first, without epochs.
  absl::StatusOr<std::vector<v1::Job>> List() const;

  // Returns once the job has ended, or after `time`.
  void AwaitEnd(const std::string& id, std::chrono::milliseconds time) const;

  // Gives the owner's verdict. FAILED_PRECONDITION: the job is not waiting for one from here.
  absl::Status Decide(const std::string& id, const absl::Status& verdict);

  // Removes this party's part. FAILED_PRECONDITION: the job has not ended.
  absl::Status Delete(const std::string& id);

  // Changes the record of a job that has ended.
  absl::Status Amend(const std::string& id, const std::function<void(v1::Job&)>& edit);

  // Stops every job, so that it can go on later, refuses new ones, and waits for its threads.
  void Shutdown();
  std::stop_token shutdown_token() const { return shutdown_.get_token(); }

  // `outcome`, unless it is a cancellation that the shutdown caused, which is then named.
  absl::Status Explain(const absl::Status& outcome) const;

 private:
  std::shared_ptr<LiveJob> Find(const std::string& id) const;
  // With the lock held.
  absl::StatusOr<std::shared_ptr<LiveJob>> MakeLive(v1::Job record);

  const Party& party_;
  c10::Device device_;
  int compute_threads_;
  Places leading_;
  Places partnering_;
  std::stop_source shutdown_;

  mutable std::mutex mutex_;
  // Also those whose end could not be stored.
  std::map<std::string, std::shared_ptr<LiveJob>> live_;
  std::list<std::future<void>> threads_;
};

}  // namespace cleave
