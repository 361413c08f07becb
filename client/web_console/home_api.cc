#include <vector>

#include "client/web_console/api.h"
#include "core/base/status.h"
#include "core/views/diagnosis.h"
#include "core/views/drift.h"
#include "core/views/job_states.h"

namespace cleave::api {
namespace {

absl::StatusOr<v1::ListJobsResponse> ListNeedingAttention(const Admin& admin) {
  v1::ListJobsRequest request;
  request.set_filter(v1::JOB_FILTER_NEEDS_ATTENTION);
  return admin.ListJobs("", 0, request);
}

}  // namespace

ApiResult Party(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> peers, party.peers().Names());
  Json levels = Json::array();
  for (const NamedLevel& level : kLevels) {
    levels.push_back({{"name", level.name},
                      {"meaning", level.meaning},
                      {"allowed", level.level >= party.config().protect.level}});
  }
  Json roundings = Json::array();
  for (const auto& rounding : kDateRoundings) roundings.push_back(rounding.name);
  return Json{{"name", party.name()},
              {"peers", peers},
              {"levels", levels},
              {"uses", kUses},
              {"roundings", roundings}};
}

ApiResult Waiting(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::ListJobsResponse all, ListNeedingAttention(admin));
  Json waiting = Json::array();
  for (const v1::Job& job : all.jobs()) {
    if (AwaitsDecision(job) || job.state() == v1::JOB_STATE_PAUSED)
      waiting.push_back(JobSummary(job));
  }
  return waiting;
}

ApiResult Alerts(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::ListJobsResponse all, ListNeedingAttention(admin));
  Json drift = Json::array();
  for (const v1::Job& job : all.jobs()) {
    if (job.has_data_drift())
      drift.push_back({{"model", job.id()}, {"sentences", DriftSentences(job.data_drift())}});
  }
  ABSL_ASSIGN_OR_RETURN(const v1::ListTrafficResponse traffic, admin.ListTraffic());
  for (const v1::ModelTraffic& model : traffic.models()) {
    const std::vector<std::string> sentences = LiveDriftSentences(admin, model);
    if (!sentences.empty()) drift.push_back({{"model", model.model()}, {"sentences", sentences}});
  }
  ABSL_ASSIGN_OR_RETURN(const v1::ListStaleTablesResponse tables, admin.ListStaleTables());
  Json stale = Json::array();
  for (const v1::StaleTable& table : tables.tables()) {
    stale.push_back({{"dataset", table.dataset()},
                     {"seconds", table.seconds()},
                     {"expired", table.expired()},
                     {"failure", table.failure()}});
  }
  return Json{{"drift", drift}, {"stale", stale}};
}

ApiResult CheckPeer(ApiCall& call) {
  const std::string peer = call.arguments.Text("peer");
  ABSL_ASSIGN_OR_RETURN(const Admin admin, call.Daemon());
  ABSL_ASSIGN_OR_RETURN(const v1::Diagnosis diagnosis, admin.DiagnosePeer(peer, /*quick=*/true));
  Json steps = Json::array();
  AddDiagnosis(diagnosis, steps);
  return steps;
}

}  // namespace cleave::api
