#include "core/views/grant.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"

#include "core/base/text.h"

namespace cleave {

std::string GrantText(const Grant& grant) {
  const auto listed = [](const std::vector<std::string>& names) {
    return names.empty() ? "all" : absl::StrJoin(names, ", ");
  };
  std::string text =
      grant.only_counts()
          ? absl::StrCat(grant.peer, " may only count its overlap with ", grant.dataset, ".")
          : absl::StrCat(grant.peer, " may use ", grant.dataset,
                         ". Columns: ", listed(grant.columns), ". Uses: ", listed(grant.uses),
                         ". Level: ", LevelName(grant.level), ".");
  const auto add = [&](bool applies, const std::string& term) {
    if (applies) absl::StrAppend(&text, " ", term, ".");
  };
  add(!grant.weights.empty(), "Weights: " + listed(grant.weights));
  if (grant.expires)
    add(true,
        (grant.ExpiredAt(absl::Now()) ? "Expired: " : "Expires: ") + TimeText(*grant.expires));
  add(grant.min_overlap > 0, "Smallest overlap: " + WithCommas(grant.min_overlap));
  add(grant.max_cut > 0, "Widest cut layer: " + WithCommas(grant.max_cut));
  add(grant.max_parameters > 0, "Most parameters: " + WithCommas(grant.max_parameters));
  add(grant.max_rate > 0, "Most ids scored a second: " + WithCommas(grant.max_rate));
  add(grant.max_models > 0, "Most models: " + WithCommas(grant.max_models));
  add(grant.max_people > 0, "Most people: " + WithCommas(grant.max_people));
  if (std::ranges::count(grant.uses, kUseCount) > 0 ||
      grant.min_count_ids != Grant().min_count_ids || grant.max_counts != Grant().max_counts) {
    add(grant.min_count_ids > 0, "Fewest ids in a count: " + WithCommas(grant.min_count_ids));
    add(grant.max_counts > 0, "Most counts a day: " + WithCommas(grant.max_counts));
  }
  add(grant.private_lookups > 0,
      "Most private lookups a day: " + WithCommas(grant.private_lookups));
  add(!grant.round_dates.empty(), "Dates are rounded to: " + grant.round_dates);
  add(!grant.bottom.is_null(), "With the owner's bottom model");
  add(!grant.optimizer.is_null(), "With the owner's optimizer");
  add(grant.approval, "Each job needs approval");
  add(grant.allow_exposure, "A bottom model may expose the columns");
  add(grant.reasons, "A score's reasons may name the columns");
  return text;
}

std::string ReleasedText(const Grant& grant, const Released& released) {
  std::vector<std::string> parts;
  if (released.models > 0) parts.push_back(Counted(released.models, "model"));
  if (grant.max_people > 0) parts.push_back(WithCommas(released.people) + " people");
  return parts.empty() ? "" : absl::StrCat(" So far: ", absl::StrJoin(parts, " and "), ".");
}

std::vector<std::string> Widenings(const Grant& earlier, const Grant& now) {
  std::vector<std::string> widened;
  const auto add = [&](bool applies, std::string_view option, const auto&... what) {
    if (applies) widened.push_back(absl::StrCat("--", option, ": ", what...));
  };
  add(now.level < earlier.level, "level", LevelName(now.level), ", where it was ",
      LevelName(earlier.level));
  for (const auto& [option, list] : {std::pair("columns", &Grant::columns),
                                     {"uses", &Grant::uses},
                                     {"weights", &Grant::weights}}) {
    const bool empty_is_all = list != &Grant::weights;
    if (empty_is_all && (earlier.*list).empty()) continue;
    std::vector<std::string> added = now.*list;
    std::erase_if(added,
                  [&](const auto& name) { return std::ranges::count(earlier.*list, name) > 0; });
    add(!added.empty(), option, "also ", Listed(added, 100));
    add(empty_is_all && (now.*list).empty(), option, "all, where it was only ",
        Listed(earlier.*list, 100));
  }
  if (earlier.expires && now.expires.value_or(absl::InfiniteFuture()) > *earlier.expires) {
    add(true, "expires", now.expires ? TimeText(*now.expires) : "never", ", where it was ",
        TimeText(*earlier.expires));
  }
  for (const auto& [option, least] :
       {std::pair("min-overlap", &Grant::min_overlap), {"min-count-ids", &Grant::min_count_ids}}) {
    add(now.*least < earlier.*least, option, WithCommas(now.*least), ", where it was ",
        WithCommas(earlier.*least));
  }
  for (const auto& [option, limit] : {std::pair("max-cut", &Grant::max_cut),
                                      {"max-parameters", &Grant::max_parameters},
                                      {"max-rate", &Grant::max_rate},
                                      {"max-models", &Grant::max_models},
                                      {"max-people", &Grant::max_people},
                                      {"max-counts", &Grant::max_counts}}) {
    add(earlier.*limit > 0 && (now.*limit == 0 || now.*limit > earlier.*limit), option,
        now.*limit == 0 ? "no limit" : WithCommas(now.*limit), ", where it was ",
        WithCommas(earlier.*limit));
  }
  for (const auto& [option, own] :
       {std::pair("bottom", &Grant::bottom), {"optimizer", &Grant::optimizer}}) {
    add(!(earlier.*own).is_null() && (now.*own).is_null() && !now.is_protected(), option,
        "the job's, where it was the owner's");
  }
  add(now.private_lookups > earlier.private_lookups, "private-lookups",
      WithCommas(now.private_lookups), " a day, where it was ",
      WithCommas(earlier.private_lookups));
  // A lower level rounds less, but that is no news.
  add(now.rounding() < earlier.rounding() && now.round_dates != earlier.round_dates, "round-dates",
      kDateRoundings[static_cast<size_t>(now.rounding())].name, ", where it was ",
      kDateRoundings[static_cast<size_t>(earlier.rounding())].name);
  add(earlier.approval && !now.approval, "approval", "jobs no longer wait for the owner");
  add(now.allow_exposure && !earlier.allow_exposure, "allow-exposure",
      "a bottom model may now expose the columns");
  add(now.reasons && !earlier.reasons, "reasons", "a score's reasons may now name the columns");
  return widened;
}

Json GrantJson(const Grant& grant) {
  Json json = {{"peer", grant.peer}, {"dataset", grant.dataset}};
  json.update(grant.Terms());
  for (const char* key : {"columns", "uses"}) {
    if (json[key].empty()) json[key] = nullptr;
  }
  return json;
}

Json GrantJson(const Grant& grant, const Released& released) {
  Json json = GrantJson(grant);
  json["released"] = {{"models", released.models}, {"people", released.people}};
  return json;
}

}  // namespace cleave
