// Scores for applications, on either of their ports. It holds each to its terms, and keeps from it
// what only the owner may see. Safe from any thread.
#pragma once

#include <chrono>

#include "server/scoring/model_server.h"
#include "server/scoring/rate_limiter.h"

namespace cleave {

// The result of authenticating a caller, with an error that the caller may see.
absl::StatusOr<Application> ForCaller(absl::StatusOr<Application> found);

class ApplicationScorer {
 public:
  // All three must outlive this.
  ApplicationScorer(const ReplicationStatus& replication, ModelServer& models, const Clock& clock)
      : replication_(replication), models_(models), rates_(clock) {}

  // PERMISSION_DENIED: it may not use that model. RESOURCE_EXHAUSTED: it is above its rate.
  // UNAVAILABLE: this replica is out of date. The message of any error may be shown to it, and the
  // whole reason is logged.
  absl::StatusOr<v1::ScoreResponse> Score(const Application& application,
                                          const v1::ScoreRequest& request,
                                          std::chrono::system_clock::time_point deadline);

 private:
  const ReplicationStatus& replication_;
  ModelServer& models_;
  RateLimiter rates_;
};

}  // namespace cleave
