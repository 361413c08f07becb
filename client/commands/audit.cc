#include "absl/strings/str_replace.h"

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/party.h"

namespace cleave {
namespace {

absl::Status RunAudit(const Globals& globals) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const std::vector<AuditEntry> entries, party.audit().List());
  std::vector<std::vector<std::string>> lines = {
      {"TIME", "WHO", "ACTION", "DATASET", "JOB", "DECISION", "ROWS", "BYTES", "DETAIL"}};
  Json list = Json::array();
  for (const AuditEntry& entry : entries) {
    const bool owner = entry.who.empty();
    lines.push_back({entry.time, owner ? "(owner)" : entry.who, entry.action, entry.dataset,
                     entry.job, entry.decision, owner ? "" : WithCommas(entry.rows),
                     owner ? "" : WithCommas(entry.bytes),
                     // A peer's words must not pass for another entry.
                     absl::StrReplaceAll(entry.detail, {{"\n", " "}})});
    list.push_back({{"time", entry.time},
                    {"peer", owner ? Json() : Json(entry.who)},
                    {"action", entry.action},
                    {"dataset", entry.dataset},
                    {"job", entry.job},
                    {"decision", entry.decision},
                    {"rows", entry.rows},
                    {"bytes", entry.bytes},
                    {"detail", entry.detail}});
  }
  globals.Print(Aligned(lines), list);
  return absl::OkStatus();
}

}  // namespace

Command AuditCommand(CLI::App& parent, const Globals& globals) {
  return {parent.add_subcommand(
              "audit", "List who asked for what, the decision, and the rows and bytes that left"),
          [&globals] { return RunAudit(globals); }};
}

}  // namespace cleave
