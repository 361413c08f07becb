#include "core/data/names.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_replace.h"

#include "core/base/unicode.h"

namespace cleave {
namespace {

std::string BareName(std::string_view name) {
  return absl::StrReplaceAll(
      FoldCase(name),
      {{" ", ""}, {"\u00A0", ""}, {"\n", ""}, {"\r", ""}, {"_", ""}, {"-", ""}, {",", ""}});
}

}  // namespace

std::optional<size_t> FindName(std::span<const std::string> names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    const std::string bare = BareName(name);
    if (bare.empty() || std::ranges::count(names, bare, BareName) != 1) return std::nullopt;
    found = std::ranges::find(names, bare, BareName);
  }
  return found - names.begin();
}

std::vector<size_t> FindNames(std::span<const std::string> names, std::string_view name) {
  if (const std::optional<size_t> one = FindName(names, name)) return {*one};
  const size_t dots = name.find("..");
  if (dots == std::string_view::npos) return {};
  const std::optional<size_t> first = FindName(names, name.substr(0, dots));
  const std::optional<size_t> last = FindName(names, name.substr(dots + 2));
  if (!first || !last) return {};
  std::vector<size_t> range(std::max(*first, *last) - std::min(*first, *last) + 1);
  std::iota(range.begin(), range.end(), std::min(*first, *last));
  if (*first > *last) std::ranges::reverse(range);
  return range;
}

}  // namespace cleave
