// Lays DOT out and renders it, with Graphviz's library. Safe from any thread.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace cleave {

inline constexpr std::string_view kGraphFormats[] = {"svg", "png", "dot"};

// Returns the bytes of a file in `format`. INVALID_ARGUMENT: it is not one of kGraphFormats.
absl::StatusOr<std::string> Render(const std::string& dot, std::string_view format);

}  // namespace cleave
