// Whether a bottom network hands its input over. This catches mistakes: a leader that chooses the
// errors can still train any network towards giving its input away.
#pragma once

#include <optional>
#include <string>

#include "core/nn/network.h"

namespace cleave {

// Describes a path from the input to the output that meets no matrix of randomly drawn weights, by
// the layers on it. Nothing if there is none.
std::optional<std::string> ExposedPath(const Network& network);

}  // namespace cleave
