#include "core/owner/granting.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/owner/sharing.h"
#include "core/views/grant.h"

namespace cleave {
namespace {

absl::StatusOr<Json> CheckedExpiry(const Json& given) {
  if (given.is_null()) return given;
  const std::string text = given.is_string() ? given.get<std::string>() : Described(given);
  const std::optional<absl::Time> time = ParseTime(text);
  if (time && *time > absl::Now()) return Json(TimeText(*time));
  return Invalid(
      "--expires: expected a future time, as in 2031-01-31 or 2031-01-31T17:00:00+01:00, but "
      "found ",
      Quoted(text), ".");
}

// The `given` terms, in the form that Grant::FromTerms takes.
absl::StatusOr<Json> CheckedTerms(const Json& given) {
  Fields fields(given, "");
  Json terms = Json::object();
  const Json defaults = Grant().Terms();
  for (const auto& [term, usual] : defaults.items()) {
    if (!fields.Has(term) && !given.contains(term)) continue;
    if (term == "expires") {
      ABSL_ASSIGN_OR_RETURN(terms[term], CheckedExpiry(given.at(term)));
    } else if (term == "level") {
      terms[term] = fields.Choice(term, kLevels).name;
    } else if (term == "round_dates") {
      terms[term] = fields.Text(term, "").empty() ? "" : fields.Choice(term, kDateRoundings).name;
    } else if (usual.is_boolean()) {
      terms[term] = fields.Bool(term, false);
    } else if (usual.is_number()) {
      terms[term] = fields.Int(term, {.min = 0});
    } else if (usual.is_array()) {
      terms[term] = fields.Texts(term);
    } else {
      terms[term] = given.at(term);
    }
  }
  ABSL_RETURN_IF_ERROR(fields.Finish());
  return terms;
}

std::string CautionAbout(const Grant& grant, bool level_given) {
  if (!grant.is_protected() && !grant.only_counts() && !level_given) {
    return absl::StrCat("this grant is open. ", TraitsOf(grant.level).meaning,
                        " To protect them, add --level sealed or --level guarded.");
  }
  if (grant.level == Level::kSealed && grant.reasons)
    return "with --reasons, a model also releases which column moved each person's band most.";
  return "";
}

// `settle` checks the grant, and may store it.
absl::StatusOr<GrantChange> ChangeGrant(const PartyFolder& party, const GrantRequest& request,
                                        decltype(&AddGrant) settle) {
  ABSL_ASSIGN_OR_RETURN(const Json given, CheckedTerms(request.terms));
  ABSL_ASSIGN_OR_RETURN(const std::optional<Grant> earlier,
                        party.grants().Find(request.peer, request.dataset));
  if (request.amend && !earlier)
    return Invalid("--amend: there is no such grant. Leave --amend out to make one.");
  const Grant base = request.amend ? earlier.value() : Grant{request.peer, request.dataset};
  const Level level = FindLevel(given.value("level", "open")).value();
  Json terms = base.RaisedTo(std::max(level, party.config().protect.level)).Terms();
  terms.update(given);
  ABSL_ASSIGN_OR_RETURN(const Grant grant,
                        settle(party, Grant::FromTerms(request.peer, request.dataset, terms)));
  return GrantChange{grant, earlier ? Widenings(*earlier, grant) : std::vector<std::string>(),
                     CautionAbout(grant, given.contains("level"))};
}

}  // namespace

std::string OptionOfTerm(std::string term) {
  std::ranges::replace(term, '_', '-');
  return "--" + term;
}

absl::StatusOr<GrantChange> PreviewGrant(const PartyFolder& party, const GrantRequest& request) {
  return ChangeGrant(party, request, CheckGrant);
}

absl::StatusOr<GrantChange> MakeGrant(const PartyFolder& party, const GrantRequest& request) {
  return ChangeGrant(party, request, AddGrant);
}

}  // namespace cleave
