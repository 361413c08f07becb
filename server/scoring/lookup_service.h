// A partner's side of live scoring, under its owner's grant.
#pragma once

#include "server/partner/peer_call.h"
#include "server/scoring/rate_limiter.h"
#include "server/scoring/warm_up.h"

namespace cleave {

// For an invitation to score, it answers lookups until the leader leaves, the grant ends or the
// model is deleted. For one for a private table, it sends that. The call's audit entry has the job.
// It is recorded before any activations leave, and then once a second while its counts grow.
absl::Status ServeLookups(PeerCall& call, const v1::Invitation& invitation,
                          RateLimiter& rate_limiter, WarmUp& warm_up);

}  // namespace cleave
