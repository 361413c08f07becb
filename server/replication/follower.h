// Keeps a replica's folder, and its daemon, in step with the primary.
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "core/party/folder.h"
#include "server/replication/primary_client.h"

namespace cleave {

class Follower {
 public:
  using Listener = std::function<void(const FollowedChanges&)>;

  // Brings the folder up to date, so that it can be opened. A replica that has joined before
  // starts without a primary that is away. A new one waits 30 seconds for it.
  static absl::StatusOr<std::unique_ptr<Follower>> CatchUp(const Path& folder, const Config& config,
                                                           const std::function<bool()>& stopping);

  // Sets the ReplicationStatus of `party`, which is the folder, opened.
  void ShowStatus(const PartyFolder& party) const;

  // Follows on a thread of its own while the result lives. `changed` hears of changes before
  // `party` counts as up to date with them.
  [[nodiscard]] std::jthread Start(const PartyFolder& party, Listener changed);

  // Hands in what is left to report. Call it once that thread has ended, and nothing is scoring.
  void Leave();

 private:
  Follower(Replica replica, PrimaryClient primary)
      : replica_(std::move(replica)), primary_(std::move(primary)) {}

  // Returns whether there is more to do at once. It logs each new outcome.
  absl::StatusOr<bool> Follow(absl::Duration longest, const std::stop_token& stop);

  Replica replica_;
  PrimaryClient primary_;
  // Those that the listener has yet to hear of.
  FollowedChanges changes_;
  absl::Status logged_ = absl::UnknownError("");
};

}  // namespace cleave
