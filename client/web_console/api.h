// The calls that the console's pages make, as POST /api/NAME with a JSON object. Each reads its
// arguments, calls the operation that the CLI calls, and returns that operation's view. No rule
// lives here. client/web_console/assets/types.d.ts gives the types of the arguments and results.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "client/admin.h"
#include "core/base/document.h"
#include "core/base/fields.h"
#include "core/party/folder.h"
#include "server/http/http_server.h"

namespace cleave {

// For a caller that has signed in.
HttpResponse AnswerApiCall(const Path& folder, std::string_view name, const std::string& body);

struct ApiCall {
  // Call one of these once the arguments are read. They fail if any was wrong or unknown.
  absl::StatusOr<PartyFolder> Party() const;
  absl::StatusOr<Admin> Daemon() const;

  const Path& folder;
  Fields arguments;
};

using ApiResult = absl::StatusOr<Json>;

// A row of a list of jobs.
Json JobSummary(const v1::Job& job);

// A line for each drift that live scoring has met: in a party's table, or in the latest requests.
std::vector<std::string> LiveDriftSentences(const Admin& admin, const v1::ModelTraffic& traffic);

namespace api {

// home_api.cc
ApiResult Party(ApiCall& call);
ApiResult Waiting(ApiCall& call);
ApiResult Alerts(ApiCall& call);
ApiResult CheckPeer(ApiCall& call);

// jobs_api.cc
ApiResult Jobs(ApiCall& call);
ApiResult Job(ApiCall& call);
ApiResult Cancel(ApiCall& call);
ApiResult Resume(ApiCall& call);
ApiResult Review(ApiCall& call);
ApiResult Decide(ApiCall& call);

// data_api.cc
ApiResult Datasets(ApiCall& call);
ApiResult Profile(ApiCall& call);
ApiResult PreviewGrant(ApiCall& call);
ApiResult Grant(ApiCall& call);
ApiResult Revoke(ApiCall& call);

// models_api.cc
ApiResult Aliases(ApiCall& call);
ApiResult Drift(ApiCall& call);
ApiResult Score(ApiCall& call);
ApiResult Deploy(ApiCall& call);
ApiResult RollBack(ApiCall& call);

// account_api.cc
ApiResult Usage(ApiCall& call);
ApiResult UsageFile(ApiCall& call);
ApiResult Audit(ApiCall& call);
ApiResult AuditFile(ApiCall& call);
ApiResult VerifyAudit(ApiCall& call);
ApiResult AuditHead(ApiCall& call);
ApiResult Forget(ApiCall& call);

}  // namespace api
}  // namespace cleave
