#include <algorithm>
#include <vector>

#include "client/web_console/api.h"
#include "core/base/status.h"
#include "core/views/deployment.h"
#include "core/views/drift.h"
#include "core/views/findings.h"
#include "core/views/scores.h"

namespace cleave {
namespace {

Json TrafficJson(const Admin& admin, const v1::ModelTraffic& traffic) {
  const auto& minutes = traffic.requests_by_minute();
  return {{"requests", traffic.requests()},
          {"failed_requests", traffic.failed_requests()},
          {"rows", traffic.rows()},
          {"unscored_rows", traffic.unscored_rows()},
          {"median_seconds", traffic.median_seconds()},
          {"p99_seconds", traffic.p99_seconds()},
          {"requests_by_minute", std::vector(minutes.begin(), minutes.end())},
          {"drift", LiveDriftSentences(admin, traffic)}};
}

ApiResult AnswerDeployRequest(const ApiCall& call, const v1::DeployRequest& request) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::DeployResponse response, admin.Deploy(request));
  std::vector<std::string> warnings = Strings(response.warnings());
  std::ranges::move(DriftMessages(response.data_drift()), std::back_inserter(warnings));
  return Json{{"text", DeploymentText(response.deployment())}, {"warnings", warnings}};
}

}  // namespace

std::vector<std::string> LiveDriftSentences(const Admin& admin, const v1::ModelTraffic& traffic) {
  std::vector<std::string> sentences;
  for (const v1::TableVersion& table : traffic.tables()) {
    if (table.drift() != v1::DRIFT_STATE_DRIFTED) continue;
    sentences.push_back(absl::StrCat("The table ", table.dataset(), " of ", table.party(),
                                     " has drifted since training."));
  }
  if (traffic.rows() == 0) return sentences;
  v1::CheckDriftRequest request;
  request.set_model(traffic.model());
  request.set_live(true);
  // It fails if the model has been unloaded or removed since.
  const auto live = admin.CheckDrift(request).value_or(v1::CheckDriftResponse());
  for (const v1::PartyDrift& drift : live.data_drift())
    std::ranges::move(DriftSentences(drift), std::back_inserter(sentences));
  if (live.scores().drifted()) sentences.emplace_back("The latest scores have drifted.");
  return sentences;
}

namespace api {

ApiResult Aliases(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::ListDeploymentsResponse all, admin.ListDeployments());
  ABSL_ASSIGN_OR_RETURN(const v1::ListTrafficResponse traffic, admin.ListTraffic());
  Json aliases = Json::array();
  for (const v1::Deployment& deployment : all.deployments()) {
    Json& json = aliases.emplace_back(DeploymentJson(deployment));
    ABSL_ASSIGN_OR_RETURN(const auto history, party.deployments().History(deployment.alias()));
    json["previous"] = history.size() > 1 ? Json(history[1].job_id()) : Json();
    const auto own =
        std::ranges::find(traffic.models(), deployment.alias(), &v1::ModelTraffic::model);
    json["traffic"] = own == traffic.models().end() ? Json() : TrafficJson(admin, *own);
  }
  return aliases;
}

ApiResult Drift(ApiCall& call) {
  v1::CheckDriftRequest request;
  request.set_model(call.arguments.Text("model"));
  request.set_live(call.arguments.Bool("live", false));
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::CheckDriftResponse found, admin.CheckDrift(request));
  return DriftReportJson(found);
}

ApiResult Score(ApiCall& call) {
  v1::ScoreRequest request;
  request.set_model(call.arguments.Text("model"));
  request.add_ids(call.arguments.Text("id"));
  request.set_reasons(static_cast<int>(call.arguments.Int("reasons", {0, 1000}, 0)));
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::ScoreResponse response, admin.Score(request, absl::Seconds(10)));
  return ScoresJson(response, ReasonsAs::kList);
}

ApiResult Deploy(ApiCall& call) {
  v1::DeployRequest request;
  request.set_strict(call.arguments.Bool("strict", false));
  v1::Deployment& deployment = *request.mutable_deploy();
  deployment.set_alias(call.arguments.Text("alias"));
  deployment.set_job_id(call.arguments.Text("job"));
  deployment.set_private_lookups(call.arguments.Bool("private", false));
  if (call.arguments.Has("threshold"))
    deployment.set_threshold(call.arguments.Number("threshold", {}));
  const Json& datasets = call.arguments.Required("datasets", R"({"bureau": "current"})");
  Fields by_party(datasets, "datasets");
  for (const auto& entry : datasets.items())
    (*deployment.mutable_datasets())[entry.key()] = by_party.Text(entry.key());
  call.arguments.Fail(by_party.Finish());
  return AnswerDeployRequest(call, request);
}

ApiResult RollBack(ApiCall& call) {
  v1::DeployRequest request;
  request.set_back(call.arguments.Text("alias"));
  return AnswerDeployRequest(call, request);
}

}  // namespace api
}  // namespace cleave
