// Live scoring between a leader and one partner: over a link that stays open, the leader sends ids
// in the clear, and the partner answers with their cuts. No function closes its link.
#pragma once

#include <functional>

#include "core/protocol/link.h"
#include "core/protocol/live_table.h"
#include "core/protocol/part.h"

namespace cleave {

// Starts with the invitation, and returns once the partner has its part and its table at hand.
absl::Status OpenLookups(std::string_view self, Link& link, const std::string& job_id,
                         const Member& partner);

// At most kScoringBatchRows keys. Each is followed by one AwaitFound.
absl::Status SendLookup(Link& partner, std::span<const std::string> keys);
absl::StatusOr<RowCuts> AwaitFound(Link& partner, int64_t rows, int64_t width);

absl::Status EndLookups(Link& partner);

// Call it once AwaitInvitation has returned and the owner's grant allows it.
absl::Status PartnerLookups(
    Link& leader, int64_t width,
    const std::function<absl::StatusOr<RowCuts>(std::vector<std::string> keys)>& look);

}  // namespace cleave
