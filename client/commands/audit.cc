#include "core/views/audit.h"

#include <memory>

#include "client/commands/command.h"
#include "core/party/folder.h"

namespace cleave {
namespace {

struct AuditOptions {
  int64_t after = 0;
  std::optional<int> limit;
};

absl::Status RunAudit(const Globals& globals, const AuditOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const std::vector<AuditEntry> entries,
                        party.audit().List(options.after, options.limit.value_or(-1)));
  globals.Print(AuditText(entries), AuditJson(entries));
  if (entries.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const std::vector<AuditEntry> next,
                        party.audit().List(entries.back().number, 1));
  if (!next.empty()) PrintNextPage(absl::StrCat(entries.back().number));
  return absl::OkStatus();
}

}  // namespace

Command AuditCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<AuditOptions>();
  CLI::App* app = parent.add_subcommand(
      "audit", "List who asked for what, the decision, and the rows and bytes that left");
  app->add_option("--after", options->after, "Start after the entry with this number")
      ->type_name("NUMBER")
      ->check(CLI::NonNegativeNumber.description(""));
  AddLimitOption(*app, options->limit);
  return {app, [&globals, options] { return RunAudit(globals, *options); }};
}

}  // namespace cleave
