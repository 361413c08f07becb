// A conversation without a job: the partner lists what it has granted to the leader, and then
// echoes a few messages, by which the leader can measure the link. No function closes its link.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/link/link.h"

namespace cleave {

// Larger than gRPC's default message limit, and that of many proxies.
inline constexpr size_t kLargestEcho = 5 << 20;
inline constexpr int kMostEchoes = 16;

// Sends the invitation, and returns the partner's offer.
absl::StatusOr<v1::Offer> AskOffer(std::string_view self, Link& partner);

// Sends this many random bytes, and checks that they come back.
absl::Status Echo(Link& partner, size_t bytes);

absl::Status EndEchoes(Link& partner);

// Call it once AwaitInvitation has returned.
absl::Status PartnerDescribe(Link& leader, const v1::Offer& offer);

}  // namespace cleave
