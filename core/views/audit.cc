#include "core/views/audit.h"

#include <vector>

#include "absl/strings/str_replace.h"

#include "core/base/text.h"

namespace cleave {

std::string AuditText(std::span<const AuditEntry> entries) {
  std::vector<std::vector<std::string>> lines = {
      {"TIME", "WHO", "ACTION", "DATASET", "JOB", "DECISION", "ROWS", "BYTES", "DETAIL"}};
  for (const AuditEntry& entry : entries) {
    const bool owner = entry.who.empty();
    lines.push_back({entry.time, owner ? "(owner)" : entry.who, entry.action, entry.dataset,
                     entry.job, entry.decision, owner ? "" : WithCommas(entry.rows),
                     owner ? "" : WithCommas(entry.bytes),
                     // A newline in a peer's text must not be able to fake another entry.
                     absl::StrReplaceAll(entry.detail, {{"\n", " "}})});
  }
  return Aligned(lines);
}

Json AuditJson(std::span<const AuditEntry> entries) {
  Json list = Json::array();
  for (const AuditEntry& entry : entries) {
    list.push_back({{"number", entry.number},
                    {"time", entry.time},
                    {"peer", entry.who.empty() ? Json() : Json(entry.who)},
                    {"action", entry.action},
                    {"dataset", entry.dataset},
                    {"job", entry.job},
                    {"decision", entry.decision},
                    {"rows", entry.rows},
                    {"bytes", entry.bytes},
                    {"detail", entry.detail}});
  }
  return list;
}

}  // namespace cleave
