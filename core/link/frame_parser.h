// Parses the untrusted bytes of a peer into a frame.
#pragma once

#include <string_view>

#include "core/link/link.h"

namespace cleave {

// Counts the values before parsing, because two bytes of input can take fifty in memory.
// FAILED_PRECONDITION: the bytes are not a frame, or hold more values than any honest frame does.
absl::StatusOr<Frame> ParseFrame(const Link& link, std::string_view bytes);

}  // namespace cleave
