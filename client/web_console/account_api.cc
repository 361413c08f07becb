#include <vector>

#include "client/web_console/api.h"
#include "core/base/status.h"
#include "core/owner/audit_head.h"
#include "core/owner/erasure.h"
#include "core/views/audit.h"
#include "core/views/usage.h"

namespace cleave::api {
namespace {

absl::StatusOr<std::vector<DailyUsage>> UsageAskedFor(ApiCall& call) {
  const std::string month = call.arguments.Text("month", "");
  ABSL_RETURN_IF_ERROR(CheckMonth(month));
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  return party.usage().List(month);
}

struct AuditPage {
  std::vector<AuditEntry> entries;
  bool first = false;
  // The `after` of the next page, or 0.
  int64_t next = 0;
};

absl::StatusOr<AuditPage> AuditAskedFor(ApiCall& call, int64_t size, bool newest_first) {
  Fields& arguments = call.arguments;
  // One more than a page shows whether there is a next one.
  AuditQuery query = {.peer = arguments.Text("peer", ""),
                      .dataset = arguments.Text("dataset", ""),
                      .after = arguments.Int("after", {.min = 0}, 0),
                      .newest_first = newest_first,
                      .limit = size + 1};
  ABSL_RETURN_IF_ERROR(
      ReadAuditPeriod(arguments.Text("since", ""), arguments.Text("until", ""), query));
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  AuditPage page = {.first = query.after == 0};
  ABSL_ASSIGN_OR_RETURN(page.entries, party.audit().Find(query));
  if (std::ssize(page.entries) > size) {
    page.entries.pop_back();
    page.next = page.entries.back().number;
  }
  return page;
}

}  // namespace

ApiResult Usage(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const auto usage, UsageAskedFor(call));
  return UsageJson(usage);
}

ApiResult UsageFile(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const auto usage, UsageAskedFor(call));
  return Json{{"csv", UsageCsv(usage)}};
}

ApiResult Audit(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const AuditPage page, AuditAskedFor(call, 50, /*newest_first=*/true));
  return Json{{"entries", AuditJson(page.entries)}, {"next", page.next}};
}

ApiResult AuditFile(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const AuditPage page, AuditAskedFor(call, 50'000, /*newest_first=*/false));
  return Json{{"csv", AuditCsv(page.entries, page.first)}, {"next", page.next}};
}

ApiResult VerifyAudit(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  ABSL_ASSIGN_OR_RETURN(const AuditVerification verification, cleave::VerifyAudit(party));
  return Json{{"text", VerificationText(verification)}};
}

ApiResult AuditHead(ApiCall& call) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  return SignAuditHead(party);
}

ApiResult Forget(ApiCall& call) {
  const std::string dataset = call.arguments.Text("dataset");
  const std::vector<std::string> ids = IdsOnLines(call.arguments.Text("ids"));
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, call.Party());
  ABSL_ASSIGN_OR_RETURN(const ErasureReceipt receipt, cleave::Forget(party, dataset, ids));
  Json json = ReceiptJson(receipt);
  json["text"] = ReceiptText(receipt);
  return json;
}

}  // namespace cleave::api
