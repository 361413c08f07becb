// For a partner that opens no port: keeps a link on standby at each daemon of each leader that it
// has granted something and whose card has an address, and serves each link that the leader takes.
#pragma once

#include <map>
#include <string>
#include <thread>
#include <utility>

#include "server/partner/peer_call_handler.h"

namespace cleave {

class LeaderDialler {
 public:
  // Both must outlive this. Destroying it waits for the conversations that are under way.
  LeaderDialler(const PartyFolder& party, const PeerCallHandler& handler);

 private:
  // A leader's name, and the number of one of its daemons, as in Card.
  using Daemon = std::pair<std::string, size_t>;

  // Starts a thread for each that is new.
  void FollowGrants();
  void StandBy(const Daemon& leader, const std::stop_token& stop) const;
  // Returns once the leader has begun a conversation on the link. NOT_FOUND: it is not to be
  // dialled.
  absl::StatusOr<PinnedLink> AwaitCall(const Daemon& leader, const std::stop_token& stop,
                                       bool& connected) const;

  const PartyFolder& party_;
  const PeerCallHandler& handler_;
  std::map<Daemon, std::jthread> leaders_;
  std::jthread following_;
};

}  // namespace cleave
