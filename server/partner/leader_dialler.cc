#include "server/partner/leader_dialler.h"

#include <algorithm>
#include <future>
#include <list>
#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "server/runtime/periodic.h"
#include "server/transport/dial.h"

namespace cleave {
namespace {

// An expired grant counts, so that the leader can be told why it is refused.
absl::StatusOr<Card> CardToDial(const PartyFolder& party, const std::string& leader,
                                size_t daemon) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, party.grants().List());
  ABSL_ASSIGN_OR_RETURN(Card card, party.peers().Get(leader));
  card.daemon = daemon;
  if (!card.Dialled().empty() && std::ranges::count(grants, leader, &Grant::peer) > 0) return card;
  return absl::NotFoundError("");
}

}  // namespace

LeaderDialler::LeaderDialler(const PartyFolder& party, const PeerCallHandler& handler)
    : party_(party), handler_(handler), following_(Every(absl::Milliseconds(200), [this] {
        Guard([this] {
          FollowGrants();
          return absl::OkStatus();
        }).IgnoreError();
      })) {}

void LeaderDialler::FollowGrants() {
  for (const Grant& grant : party_.grants().List().value_or(std::vector<Grant>())) {
    const Card card = party_.peers().Get(grant.peer).value_or(Card());
    for (Daemon leader = {grant.peer, 0}; leader.second <= card.replicas.size(); ++leader.second) {
      leaders_.try_emplace(leader,
                           [this, leader](const std::stop_token& stop) { StandBy(leader, stop); });
    }
  }
}

absl::StatusOr<PinnedLink> LeaderDialler::AwaitCall(const Daemon& leader,
                                                    const std::stop_token& stop,
                                                    bool& connected) const {
  ABSL_ASSIGN_OR_RETURN(const Card card, CardToDial(party_, leader.first, leader.second));
  ABSL_ASSIGN_OR_RETURN(PinnedLink standby, DialLeader(party_, card, stop));
  if (!std::exchange(connected, true)) spdlog::info("connected to {}, and standing by", card.name);
  const TrustCheck trusted = DialledPeerCheck(party_, card, standby.certificate);
  while (!standby.link->Ready(std::chrono::milliseconds(200))) {
    if (stop.stop_requested()) return Stopped();
    ABSL_RETURN_IF_ERROR(CardToDial(party_, leader.first, leader.second).status());
    ABSL_RETURN_IF_ERROR(trusted());
  }
  if (!standby.link->HasFrame()) return standby.link->Receive().status();
  return standby;
}

void LeaderDialler::StandBy(const Daemon& leader, const std::stop_token& stop) const {
  std::list<std::future<absl::Status>> calls;
  bool connected = false;
  absl::Status logged;
  for (absl::Duration pause; SystemClock().Sleep(pause, stop);) {
    calls.remove_if([](const std::future<absl::Status>& call) {
      return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    pause = absl::Milliseconds(200);
    if (std::ssize(calls) >= CurrentLimits().streams) continue;
    const absl::Status status = Guard([&]() -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(PinnedLink link, AwaitCall(leader, stop, connected));
      calls.push_back(std::async(std::launch::async, [this, own = std::move(link)]() mutable {
        return Guard([&] {
          handler_.Serve(std::move(own));
          return absl::OkStatus();
        });
      }));
      return absl::OkStatus();
    });
    if (status.ok()) pause = absl::ZeroDuration();
    if (CauseOf(status) == Cause::kIncompatible) pause = absl::Minutes(1);
    if (!status.ok()) connected = false;
    if (std::exchange(logged, status) != status && !status.ok() && !absl::IsNotFound(status) &&
        !stop.stop_requested()) {
      spdlog::warn("cannot stand by for {}: {}", leader.first, status.message());
    }
  }
}

}  // namespace cleave
