#include "core/party/replica/replication_status.h"

#include "absl/time/clock.h"

#include "core/base/status.h"

namespace cleave {

void ReplicationStatus::set_lag(const Lag& lag) {
  lag_.With([&](Lag& own) { own = lag; });
}

absl::Status ReplicationStatus::CheckFresh() const {
  if (!replica_) return absl::OkStatus();
  const Lag own = lag();
  // A clock that is set back must not keep a revoked grant alive.
  if (absl::AbsDuration(absl::Now() - own.synced) < own.most) return absl::OkStatus();
  return Shareable(Error(Cause::kInterrupted,
                         "this replica has been without its primary for too long to score."));
}

}  // namespace cleave
