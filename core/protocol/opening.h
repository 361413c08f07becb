// How every conversation starts: each side's first frame is its protocol version, and the leader's
// second says what it wants. The partner answers that with a refusal, or by starting to align.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/protocol/link.h"

namespace cleave {

inline constexpr uint32_t kProtocolVersion = 1;

// `invitations` has one for each partner, and `self` is this party's name.
// FAILED_PRECONDITION, here and below: the versions differ. The message names both.
absl::Status Invite(std::string_view self, Links partners,
                    std::span<const v1::Invitation> invitations);

// The invitation has a purpose and well-formed job ids; the rest is untrusted.
absl::StatusOr<v1::Invitation> AwaitInvitation(std::string_view self, Link& leader);

}  // namespace cleave
