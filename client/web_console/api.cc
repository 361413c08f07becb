#include "client/web_console/api.h"

#include <chrono>
#include <system_error>

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

constexpr struct {
  std::string_view name;
  ApiResult (*answer)(ApiCall&);
} kApiCalls[] = {
    {"party", api::Party},
    {"waiting", api::Waiting},
    {"alerts", api::Alerts},
    {"check-peer", api::CheckPeer},
    {"jobs", api::Jobs},
    {"job", api::Job},
    {"cancel", api::Cancel},
    {"resume", api::Resume},
    {"decide", api::Decide},
    {"datasets", api::Datasets},
    {"profile", api::Profile},
    {"preview-grant", api::PreviewGrant},
    {"grant", api::Grant},
    {"revoke", api::Revoke},
    {"aliases", api::Aliases},
    {"drift", api::Drift},
    {"score", api::Score},
    {"deploy", api::Deploy},
    {"roll-back", api::RollBack},
    {"review", api::Review},
    {"usage", api::Usage},
    {"usage-file", api::UsageFile},
    {"audit", api::Audit},
    {"audit-file", api::AuditFile},
    {"verify-audit", api::VerifyAudit},
    {"audit-head", api::AuditHead},
    {"forget", api::Forget},
};

ApiResult Dispatch(const Path& folder, std::string_view name, const std::string& body) {
  const Json arguments = Json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!arguments.is_object()) return Invalid("expected a JSON object of arguments.");
  ApiCall call = {folder, Fields(arguments, "")};
  for (const auto& known : kApiCalls) {
    if (known.name == name) return known.answer(call);
  }
  return NotFound("the console has no call ", Quoted(name), ".");
}

// Never 401, which the pages take for the end of their sign-in.
unsigned HttpStatusOf(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return 400;
  if (absl::IsNotFound(status)) return 404;
  if (absl::IsUnavailable(status)) return 503;
  return absl::IsInternal(status) ? 500 : 409;
}

}  // namespace

HttpResponse AnswerApiCall(const Path& folder, std::string_view name, const std::string& body) {
  const ApiResult result = Guard([&] { return Dispatch(folder, name, body); });
  if (!result.ok())
    return HttpResponse::Failure(HttpStatusOf(result.status()), result.status().message());
  return {200, result->dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace)};
}

absl::StatusOr<PartyFolder> ApiCall::Party() const {
  ABSL_RETURN_IF_ERROR(arguments.Finish());
  return PartyFolder::Open(folder);
}

absl::StatusOr<Admin> ApiCall::Daemon() const {
  ABSL_RETURN_IF_ERROR(arguments.Finish());
  // The pages ask again and again, so there is no need to wait for a daemon that is still starting.
  std::error_code unknown;
  return exists(folder / "admin.sock", unknown) ? Admin::Connect(folder)
                                                : Admin::Connect(folder, std::chrono::seconds(0));
}

}  // namespace cleave
