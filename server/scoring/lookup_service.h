// A partner's side of live scoring, under its owner's grant.
#pragma once

#include "server/partner/peer_call.h"
#include "server/scoring/rate_limiter.h"

namespace cleave {

// Answers lookups until the leader leaves, the grant ends or the model is deleted. The call's audit
// entry has the job and the dataset. It is recorded before any activations leave, and then once a
// second while its counts grow.
absl::Status ServeLookups(PeerCall& call, RateLimiter& rate_limiter);

}  // namespace cleave
