// A daemon's live scoring as a leader: its aliases, and the models that it keeps loaded.
// Safe from any thread.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/job_board.h"
#include "server/scorer.h"

namespace cleave {

class ScoringDesk {
 public:
  // Both must outlive this.
  ScoringDesk(const Party& party, const JobBoard& board) : party_(party), board_(board) {}

  // `deadline` is the call's.
  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request,
                                          std::chrono::system_clock::time_point deadline);

  absl::StatusOr<v1::DeployResponse> Deploy(const v1::DeployRequest& request);

  // Runs `erase`, then unloads the job's model. FAILED_PRECONDITION: an alias points to it.
  absl::Status Retire(const std::string& job_id, const std::function<absl::Status()>& erase);

 private:
  struct Loaded {
    v1::Deployment use;
    std::shared_ptr<Scorer> scorer;
  };

  absl::StatusOr<v1::Deployment> Resolve(const std::string& model);
  absl::StatusOr<std::shared_ptr<Scorer>> Load(v1::Deployment use);
  absl::StatusOr<v1::Deployment> Verified(v1::Deployment deployment);
  absl::StatusOr<std::string> Change(const v1::DeployRequest& request,
                                     v1::DeployResponse& response);

  const Party& party_;
  const JobBoard& board_;
  // Held through a change of aliases, or a deletion.
  std::mutex changing_;
  std::mutex mutex_;
  // What each name that has been asked for stands for.
  std::map<std::string, v1::Deployment> names_;
  // The most recently used first.
  std::list<Loaded> loaded_;
};

}  // namespace cleave
