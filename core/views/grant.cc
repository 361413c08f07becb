#include "core/views/grant.h"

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
      absl::StrCat(grant.peer, " may use ", grant.dataset, ". Columns: ", listed(grant.columns),
                   ". Uses: ", listed(grant.uses), ".");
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
  add(!grant.bottom.is_null(), "With the owner's bottom model");
  add(!grant.optimizer.is_null(), "With the owner's optimizer");
  add(grant.approval, "Each job needs approval");
  add(grant.allow_exposure, "A bottom model may expose the columns");
  add(grant.reasons, "A score's reasons may name the columns");
  return text;
}

Json GrantJson(const Grant& grant) {
  Json json = {{"peer", grant.peer}, {"dataset", grant.dataset}};
  json.update(grant.Terms());
  for (const char* key : {"columns", "uses"}) {
    if (json[key].empty()) json[key] = nullptr;
  }
  return json;
}

}  // namespace cleave
