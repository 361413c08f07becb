// The files of client/web_console/assets/, which are compiled into the program.
#pragma once

#include <optional>
#include <string_view>

namespace cleave {

// `path` is as in a URL, such as "/main.js".
std::optional<std::string_view> FindAsset(std::string_view path);

}  // namespace cleave
