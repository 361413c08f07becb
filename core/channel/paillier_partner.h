// A partner's end of the Paillier merge. It holds the key, which lasts for one conversation, and
// decrypts only its own errors and values under the leader's masks.
#pragma once

#include <memory>

#include "core/channel/cut_channel.h"

namespace cleave {

absl::StatusOr<std::unique_ptr<CutSender>> OpenPaillierSender(Link& leader, const Part& part,
                                                              int64_t most_rows);

// Gives `part` its first share: that of `earlier`, or else one that hides a weight which it draws
// from the secret `key`, as PyTorch's Linear does. The rest of that weight goes to the leader.
absl::Status DealShares(Link& leader, const std::string& self, const std::optional<Part>& earlier,
                        const Key& key, Part& part);

}  // namespace cleave
