// Detects a bottom model that would send its input on almost unchanged. This only catches mistakes:
// a leader that chooses the gradients can still train any network towards revealing its input.
#pragma once

#include <optional>
#include <string>

#include "core/nn/network.h"

namespace cleave {

// Looks for a path from the input to the output that passes through no randomly initialized weight
// matrix. Returns the layers on that path as text, or nothing if there is no such path.
std::optional<std::string> ExposedPath(const Network& network);

}  // namespace cleave
