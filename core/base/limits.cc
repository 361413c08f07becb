#include "core/base/limits.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "core/base/reloadable.h"
#include "core/base/text.h"

namespace cleave {
namespace {

Reloadable<Limits>& ProcessLimits() {
  static Reloadable<Limits> limits({});
  return limits;
}

std::string Setting(std::string_view name) {
  return absl::StrCat("(limits.", name, " in party.yaml)");
}

}  // namespace

const Limits& CurrentLimits() { return ProcessLimits().Get(); }

void SetLimits(const Limits& limits) { ProcessLimits().Set(limits); }

std::string LimitText(Limit limit, std::string_view unit, const Limits& limits) {
  const auto* const entry =
      std::ranges::find_if(kLimits, [&](const auto& known) { return known.limit == limit; });
  return absl::StrCat("the limit of ", WithCommas(limits.*limit), " ", unit, " ",
                      Setting(entry->name));
}

bool NamesLimit(std::string_view message) {
  return std::ranges::any_of(
      kLimits, [&](const auto& known) { return absl::StrContains(message, Setting(known.name)); });
}

}  // namespace cleave
