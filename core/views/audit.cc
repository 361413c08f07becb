#include "core/views/audit.h"

#include <vector>

#include "absl/strings/str_replace.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/formats/csv.h"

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

std::string AuditCsv(std::span<const AuditEntry> entries, bool header) {
  std::string csv =
      header ? "number,time,peer,action,dataset,job,decision,rows,bytes,detail\n" : "";
  for (const AuditEntry& entry : entries) {
    std::vector<std::string> cells = {absl::StrCat(entry.number),
                                      entry.time,
                                      entry.who,
                                      entry.action,
                                      entry.dataset,
                                      entry.job,
                                      entry.decision,
                                      absl::StrCat(entry.rows),
                                      absl::StrCat(entry.bytes),
                                      entry.detail};
    std::ranges::transform(cells, cells.begin(), SpreadsheetText);
    AppendCsvLine(cells, csv);
  }
  return csv;
}

absl::Status ReadAuditPeriod(std::string_view since, std::string_view until, AuditQuery& query) {
  for (const auto& [option, text, time] :
       {std::tuple("--since", since, &query.since), {"--until", until, &query.until}}) {
    if (text.empty()) continue;
    *time = ParseTime(text);
    if (*time) continue;
    return Invalid(option, ": expected a date such as 2031-01-31, or a time such as ",
                   "2031-01-31T09:30:00Z, but found ", Quoted(text), ".");
  }
  if (query.until && until.find(':') == std::string_view::npos)
    *query.until += absl::Hours(24) - absl::Seconds(1);
  if (query.since && query.until && *query.since > *query.until)
    return Invalid("--since: it is after --until. Swap them.");
  return absl::OkStatus();
}

}  // namespace cleave
