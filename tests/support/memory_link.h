// Two parties' links to each other within one process, with a tap to record or corrupt frames.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/link/link.h"

namespace cleave {

// Sees every frame that either side sends, one at a time, and may change it.
using Tap = std::function<void(const std::string& sender, Frame& frame)>;

struct LinkPair {
  // The leader's link to the partner, and the partner's to the leader.
  std::unique_ptr<Link> at_leader;
  std::unique_ptr<Link> at_partner;
};

// If both ends wait for a frame, the later one fails with DEADLINE_EXCEEDED.
LinkPair MemoryLinks(const std::string& leader, const std::string& partner, Tap tap = nullptr);

}  // namespace cleave
