#include "server/partner/call_audit.h"

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/link/link.h"

namespace cleave {
namespace {

// An error's own message may quote an id or a cell. One about the link, or for the peer, never
// does.
std::string AuditedMessage(const absl::Status& outcome) {
  if (BlamedParty(outcome) && !PeerMessage(outcome)) return std::string(outcome.message());
  return FarewellFor(outcome).message();
}

}  // namespace

absl::Status CallAudit::Decide(const char* decision) {
  entry_.decision = decision;
  return Record();
}

void CallAudit::Finish(const absl::Status& outcome, int64_t bytes) {
  if (entry_.action.empty()) return;
  const bool denied =
      absl::IsPermissionDenied(outcome) && entry_.rows == 0 && entry_.decision != "rejected";
  if (entry_.decision.empty() || denied) entry_.decision = "refused";
  if (!outcome.ok()) {
    absl::StrAppend(&entry_.detail, entry_.detail.empty() ? "" : "; ",
                    Printable(Shortened(AuditedMessage(outcome), 1000)));
  }
  entry_.bytes = bytes - echoed_;
  entry_.ended = true;
  if (const absl::Status stored = Record(); !stored.ok()) {
    spdlog::error("the end of a call from {} could not be audited: {}", entry_.who,
                  stored.message());
  }
}

}  // namespace cleave
