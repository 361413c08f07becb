#include <vector>

#include "absl/time/clock.h"

#include "client/web_console/api.h"
#include "core/base/status.h"
#include "core/owner/granting.h"
#include "core/owner/sharing.h"
#include "core/views/dataset_listing.h"
#include "core/views/grant.h"
#include "core/views/profile.h"

namespace cleave {
namespace {

// `change` is PreviewGrant or MakeGrant.
ApiResult AnswerGrantRequest(ApiCall& call, decltype(&MakeGrant) change) {
  GrantRequest request = {.peer = call.arguments.Text("peer"),
                          .dataset = call.arguments.Text("dataset"),
                          .amend = call.arguments.Bool("amend", false)};
  const Json& terms = call.arguments.Required("terms", R"({"level": "sealed"})");
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  for (const char* own : {"bottom", "optimizer"}) {
    if (!terms.contains(own) || terms.at(own).is_null()) continue;
    return Invalid(own, ": the console cannot check one. Use: cleave grant ", OptionOfTerm(own),
                   " FILE --amend");
  }
  request.terms = terms;
  ABSL_ASSIGN_OR_RETURN(const GrantChange changed, change(party, request));
  return Json{{"text", GrantText(changed.grant)},
              {"widens", changed.widenings},
              {"caution", changed.caution}};
}

}  // namespace

namespace api {

ApiResult Datasets(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  const DatasetStore store = party.datasets();
  ABSL_ASSIGN_OR_RETURN(const auto sources, store.List());
  ABSL_ASSIGN_OR_RETURN(const std::vector<cleave::Grant> grants, party.grants().List());
  Json json = {{"datasets", Json::array()}, {"grants", Json::array()}};
  for (const auto& [name, source] : sources) {
    json["datasets"].push_back(
        DatasetListing::Of(name, source, store.snapshots(), grants).ToJson());
  }
  for (const cleave::Grant& grant : grants) {
    ABSL_ASSIGN_OR_RETURN(const Released released, party.releases().Of(grant));
    json["grants"].emplace_back(GrantJson(grant, released))["expired"] =
        grant.ExpiredAt(absl::Now());
  }
  return json;
}

ApiResult Profile(ApiCall& call) {
  const std::string name = call.arguments.Text("dataset");
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, party.datasets().Source(name));
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, ReadForProfile(source.file, source.options));
  const TableProfile profile = TableProfile::Of(dataset);
  Json json = ProfileJson(dataset, profile);
  for (size_t i = 0; i < profile.columns.size(); ++i)
    json["columns"][i]["values"] = ValuesText(profile.columns[i]);
  return json;
}

ApiResult PreviewGrant(ApiCall& call) { return AnswerGrantRequest(call, cleave::PreviewGrant); }

ApiResult Grant(ApiCall& call) { return AnswerGrantRequest(call, MakeGrant); }

ApiResult Revoke(ApiCall& call) {
  const std::string peer = call.arguments.Text("peer");
  const std::string dataset = call.arguments.Text("dataset");
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  ABSL_RETURN_IF_ERROR(RevokeGrant(party, peer, dataset));
  return Json::object();
}

}  // namespace api
}  // namespace cleave
