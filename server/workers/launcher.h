// Starts the command that starts a group of workers, listens to their heartbeats, and ends them.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/party/config.h"
#include "server/workers/heartbeat.h"

namespace cleave {

// A break, after which the job resumes. Peers are not told that it was a worker's.
absl::Status WorkersLost(std::string_view why);

class Launcher {
 public:
  // The workers serve only a daemon whose certificate has the `fingerprint`.
  static absl::StatusOr<std::unique_ptr<Launcher>> Start(const WorkersConfig& config,
                                                         const std::string& fingerprint);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  // Gives them a moment to exit, unless they are lost, and then kills what is left.
  ~Launcher();

  // Waits until each has been heard from.
  absl::StatusOr<std::vector<WorkerFacts>> AwaitWorkers(const std::stop_token& stop);

  // Stopped once the command has ended, or a worker has gone silent.
  std::stop_token lost() const { return lost_.get_token(); }
  // For when a call to them has failed. It waits a moment for the command's last words.
  absl::Status WhyLost();

 private:
  Launcher(pid_t pid, Descriptor output, const WorkersConfig& config);

  void Watch(const std::stop_token& stop);
  void TakeLine(std::string_view line) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void NoteSilence(double seconds) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Lose(std::string why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool AwaitExit(double seconds) const;

  const pid_t pid_;
  const Descriptor output_;
  // How long a worker may take to start.
  const double start_seconds_;
  std::stop_source lost_;
  absl::Mutex mutex_;
  std::vector<std::optional<WorkerFacts>> workers_ ABSL_GUARDED_BY(mutex_);
  std::vector<double> silent_seconds_ ABSL_GUARDED_BY(mutex_);
  // The first few lines that are no heartbeats.
  std::vector<std::string> said_ ABSL_GUARDED_BY(mutex_);
  std::string why_ ABSL_GUARDED_BY(mutex_);
  std::jthread watching_;
};

}  // namespace cleave
