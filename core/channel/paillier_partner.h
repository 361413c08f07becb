// A partner's end of the Paillier merge. It holds the private key, which lasts for one
// conversation. It decrypts only its own gradients, and values that the leader has masked.
#pragma once

#include <memory>

#include "core/channel/cut_channel.h"

namespace cleave {

absl::StatusOr<std::unique_ptr<CutSender>> OpenPaillierSender(Link& leader, const Part& part,
                                                              int64_t most_rows);

// Gives `part` its first share, from `earlier` if there is one. Otherwise it draws a weight from
// the secret `key`, as PyTorch's Linear does, keeps a random share, and sends the leader the rest.
absl::Status DealShares(Link& leader, const std::string& self, const std::optional<Part>& earlier,
                        const Key& key, Part& part);

}  // namespace cleave
