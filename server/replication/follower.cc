#include "server/replication/follower.h"

#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "server/runtime/clock.h"
#include "server/runtime/metrics.h"

namespace cleave {
namespace {

constexpr absl::Duration kFollowInterval = absl::Milliseconds(250);
constexpr double kJoinSeconds = 30;

}  // namespace

absl::StatusOr<std::unique_ptr<Follower>> Follower::CatchUp(const Path& folder,
                                                            const Config& config,
                                                            const std::function<bool()>& stopping) {
  ABSL_ASSIGN_OR_RETURN(Replica replica, Replica::Open(folder, config));
  std::unique_ptr<Follower> follower(
      new Follower(std::move(replica), {folder, config.replication}));
  for (Stopwatch waited; !stopping();) {
    const absl::StatusOr<bool> more = follower->Follow(absl::Seconds(5), {});
    if (more.value_or(false)) {
      waited = {};
    } else if (follower->replica_.joined()) {
      // The daemon is about to read them.
      follower->changes_.settings = false;
      return follower;
    } else if (!IsBreak(more.status()) || waited.seconds() > kJoinSeconds) {
      return At("cannot join the primary at " + config.replication.primary, more.status());
    }
  }
  return absl::CancelledError("stopped before it had caught up with its primary.");
}

absl::StatusOr<bool> Follower::Follow(absl::Duration longest, const std::stop_token& stop) {
  absl::StatusOr<bool> more = replica_.Follow(primary_.Calls(longest, stop), changes_);
  if (stop.stop_requested() || std::exchange(logged_, more.status()) == more.status()) return more;
  if (more.ok()) {
    spdlog::info("following the primary at {}", primary_.address());
  } else {
    spdlog::warn("cannot follow the primary at {}: {}", primary_.address(), logged_.message());
  }
  return more;
}

void Follower::ShowStatus(const PartyFolder& party) const {
  party.replication().set_daemons(replica_.daemons());
  party.replication().set_lag(replica_.lag());
  ShowReplicaSynced(replica_.lag().synced);
}

std::jthread Follower::Start(const PartyFolder& party, Listener changed) {
  return std::jthread([this, &party, changed = std::move(changed)](const std::stop_token& stop) {
    for (bool more = false; SystemClock().Sleep(more ? absl::Duration() : kFollowInterval, stop);) {
      more = Follow(absl::Seconds(30), stop).value_or(false);
      changed(std::exchange(changes_, {}));
      ShowStatus(party);
    }
  });
}

void Follower::Leave() {
  if (!logged_.ok()) return;
  const absl::Status left =
      Guard([&] { return replica_.Leave(primary_.Calls(absl::Seconds(1), {})); });
  if (!left.ok()) spdlog::warn("the rest is reported at the next start: {}", left.message());
}

}  // namespace cleave
