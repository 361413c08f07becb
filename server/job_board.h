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

#include "server/live_job.h"

namespace cleave {

class JobBoard {
 public:
  JobBoard(const Party& party, c10::Device device, int threads)
      : party_(party), device_(device), compute_threads_(threads) {}

  // Gives the calling thread the party's compute threads, and its device while the result lives.
  DeviceScope Compute() const;

  // Marks as failed the jobs that were running when the daemon last stopped.
  absl::Status FailInterruptedJobs();

  // Stores a new job, of which `record` has the id, the name, the leader and the role.
  absl::StatusOr<std::shared_ptr<LiveJob>> Open(v1::Job record);

  // Runs a job that Open gave, on this thread or on one of its own, and records how `body` ends.
  absl::Status Run(LiveJob& job, const std::function<absl::Status()>& body);
  void RunInBackground(std::shared_ptr<LiveJob> job, std::function<absl::Status()> body);

  // The job as it is now, with its epochs after number `after`.
  absl::StatusOr<v1::Job> Get(const std::string& id, int64_t after = 0) const;
  // Oldest first, without epochs.
  absl::StatusOr<std::vector<v1::Job>> List() const;

  // Whether the job is not running, or ends within `time`.
  bool AwaitEnd(const std::string& id, std::chrono::milliseconds time) const;

  // Gives the owner's verdict. FAILED_PRECONDITION: the job is not waiting for one from here.
  absl::Status Decide(const std::string& id, const absl::Status& verdict);

  // Removes this party's part. FAILED_PRECONDITION: the job is running.
  absl::Status Delete(const std::string& id);

  // Asks a job to stop, if it is running.
  void Cancel(const std::string& id);

  // Stops every job, refuses new ones, and waits for those in the background.
  void Shutdown();
  std::stop_token shutdown_token() const { return shutdown_.get_token(); }

  // `outcome`, unless it is a cancellation that the shutdown caused, which is then named.
  absl::Status Explain(const absl::Status& outcome) const;

 private:
  std::shared_ptr<LiveJob> Find(const std::string& id) const;

  const Party& party_;
  c10::Device device_;
  int compute_threads_;
  std::stop_source shutdown_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<LiveJob>> live_;
  std::list<std::future<void>> threads_;
};

}  // namespace cleave
