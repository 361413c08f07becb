// Looks up columns by name, allowing small differences in spelling.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cleave {

// The position of `name` in `names`: an exact match, or else the only one that differs just in
// letter case, spaces, underscores, hyphens and commas.
std::optional<size_t> FindName(std::span<const std::string> names, std::string_view name);

// Like FindName, but "first..last" gives all positions from one name to the other. Empty if there
// is no match.
std::vector<size_t> FindNames(std::span<const std::string> names, std::string_view name);

}  // namespace cleave
