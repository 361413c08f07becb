// Finds what workers cannot train as one process would.
#pragma once

#include "core/nn/network.h"

namespace cleave {

// INVALID_ARGUMENT: it names the layer. The message for peers does not mention workers.
absl::Status CheckSuitsWorkers(const Network& bottom);

}  // namespace cleave
