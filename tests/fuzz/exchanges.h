// Exchanges that depend on fresh randomness, and so cannot be replayed. Both sides run, and the
// input changes one frame on its way.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

std::vector<std::string> ExchangeSeeds();

// The input's first bytes choose the exchange, the frame, the kind of change and its place.
absl::Status RunExchange(std::string_view input);

}  // namespace cleave
