#include "server/partner/call_audit.h"

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {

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
                    Printable(Shortened(outcome.message(), 1000)));
  }
  entry_.bytes = bytes;
  if (const absl::Status stored = Record(); !stored.ok()) {
    spdlog::error("the end of a call from {} could not be audited: {}", entry_.who,
                  stored.message());
  }
}

}  // namespace cleave
