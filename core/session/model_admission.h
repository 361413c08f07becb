// Whether a grant allows a bottom model. A refusal is PERMISSION_DENIED, and the peer may hear it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/nn/network.h"
#include "core/party/grant.h"

namespace cleave {

// `bottom` gives a cut. The weights of the embeddings before it count as its parameters.
absl::Status AdmitBottom(const Grant& grant, const Network& bottom, int64_t embedding_weights);

// What the owner should know about a bottom model that was admitted. `width` counts its inputs.
std::vector<std::string> BottomWarnings(const Network& bottom, int64_t width);

}  // namespace cleave
