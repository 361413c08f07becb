// Checks a bottom model against a grant. A refusal is PERMISSION_DENIED, and its message may be
// sent to the peer.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/nn/network.h"
#include "core/party/grant.h"

namespace cleave {

// The output of `bottom` is the activations. `embedding_weights`, those of the embeddings that feed
// it, count among its parameters.
absl::Status AdmitBottom(const Grant& grant, const Network& bottom, int64_t embedding_weights);

// What the owner should know about a bottom model that was admitted. `width` counts its inputs.
std::vector<std::string> BottomWarnings(const Network& bottom, int64_t width);

}  // namespace cleave
