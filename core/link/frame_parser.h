// A peer's bytes as a frame.
#pragma once

#include <string_view>

#include "core/link/link.h"

namespace cleave {

// Two bytes can parse into fifty, so it counts the values first.
// FAILED_PRECONDITION: they are no frame, or one with more values than any honest frame has.
absl::StatusOr<Frame> ParseFrame(const Link& link, std::string_view bytes);

}  // namespace cleave
