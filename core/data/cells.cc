#include "core/data/cells.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"

namespace cleave {

bool IsGap(std::string_view cell) {
  constexpr std::string_view kGaps[] = {"", "NA", "N/A", "#N/A", "NaN", "null", "?"};
  return std::ranges::any_of(
      kGaps, [&](std::string_view gap) { return absl::EqualsIgnoreCase(cell, gap); });
}

bool ResemblesNumber(std::string_view cell) {
  const std::string bare = absl::StrReplaceAll(cell, {{",", ""},
                                                      {".", ""},
                                                      {"'", ""},
                                                      {" ", ""},
                                                      {"\u00A0", ""},
                                                      {"\u202F", ""},
                                                      {"%", ""},
                                                      {"$", ""},
                                                      {"\u20AC", ""},
                                                      {"\u00A3", ""},
                                                      {"(", ""},
                                                      {")", ""},
                                                      {"\u2212", "-"}});
  double ignored = 0;
  return absl::SimpleAtod(bare, &ignored);
}

}  // namespace cleave
