// What a running daemon knows of its party's other daemons. Safe from any thread.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "core/base/guarded.h"

namespace cleave {

class ReplicationStatus {
 public:
  struct Lag {
    // When the replica was last up to date, and for how long that lets it answer.
    absl::Time synced = absl::InfinitePast();
    absl::Duration most;
    // Why its latest try to reach the primary failed.
    absl::Status failure;
  };

  explicit ReplicationStatus(bool replica) : replica_(replica) {}

  bool replica() const { return replica_; }

  // How many daemons share the party's rate limits.
  int64_t daemons() const { return daemons_; }
  void set_daemons(int64_t daemons) { daemons_ = daemons; }

  Lag lag() const { return lag_.Copy(); }
  void set_lag(const Lag& lag);

  // UNAVAILABLE: this is a replica, and it has been without its primary for too long to answer. The
  // message may be sent to a peer.
  absl::Status CheckFresh() const;

 private:
  const bool replica_;
  std::atomic<int64_t> daemons_ = 1;
  Guarded<Lag> lag_;
};

}  // namespace cleave
