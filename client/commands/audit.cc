#include "core/views/audit.h"

#include <iostream>
#include <limits>
#include <memory>

#include "client/commands/command.h"
#include "core/base/text.h"
#include "core/owner/audit_head.h"

namespace cleave {
namespace {

struct AuditOptions {
  AuditQuery query;
  std::optional<int> limit;
  std::string since;
  std::string until;
  bool csv = false;
  bool verify = false;
  std::string against;
  bool head = false;
};

absl::Status ListAudit(const Globals& globals, const PartyFolder& party,
                       const AuditOptions& options) {
  AuditQuery query = options.query;
  ABSL_RETURN_IF_ERROR(ReadAuditPeriod(options.since, options.until, query));
  // One more than a page shows whether there is a next one.
  if (options.limit) query.limit = int64_t{*options.limit} + 1;
  ABSL_ASSIGN_OR_RETURN(std::vector<AuditEntry> entries, party.audit().Find(query));
  const bool more = std::ssize(entries) == query.limit;
  if (more) entries.pop_back();
  if (options.csv) {
    std::cout << AuditCsv(entries);
  } else {
    globals.Print(globals.json ? "" : AuditText(entries),
                  globals.json ? AuditJson(entries) : Json());
  }
  if (entries.empty() && !query.peer.empty() && !party.peers().Get(query.peer).ok())
    PrintMessage(absl::StrCat("This party has no peer ", Quoted(query.peer), "."));
  if (more && !entries.empty()) PrintNextPage(absl::StrCat(entries.back().number));
  return absl::OkStatus();
}

absl::Status RunAudit(const Globals& globals, const AuditOptions& options) {
  ABSL_RETURN_IF_ERROR(CheckOneFormat(globals, options.csv));
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  if (options.head) {
    ABSL_ASSIGN_OR_RETURN(const Json head, SignAuditHead(party));
    globals.Print(head.dump(2), head);
    return absl::OkStatus();
  }
  if (!options.verify) return ListAudit(globals, party, options);
  std::optional<Json> head;
  if (!options.against.empty()) {
    ABSL_ASSIGN_OR_RETURN(head, ReadDocument(options.against));
  }
  ABSL_ASSIGN_OR_RETURN(const AuditVerification verification, VerifyAudit(party, head));
  globals.Print(VerificationText(verification), VerificationJson(verification));
  return absl::OkStatus();
}

}  // namespace

Command AuditCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<AuditOptions>();
  CLI::App* app = parent.add_subcommand(
      "audit", "List who asked for what, the decision, and the rows and bytes that left");
  app->add_option("--after", options->query.after, "Start after the entry with this number")
      ->type_name("NUMBER")
      ->check(CLI::Range(int64_t{0}, std::numeric_limits<int64_t>::max()).description(""));
  AddLimitOption(*app, options->limit);
  app->add_option("--since", options->since, "From this date or time on, in UTC")
      ->type_name("TIME");
  app->add_option("--until", options->until, "Up to and including this date or time")
      ->type_name("TIME");
  app->add_option("--peer", options->query.peer, "Only this peer's requests")->type_name("NAME");
  app->add_option("--dataset", options->query.dataset, "Only the entries about this dataset")
      ->type_name("NAME");
  app->add_flag("--csv", options->csv, "Print CSV");
  CLI::Option* verify =
      app->add_flag("--verify", options->verify, "Check that no entry has been changed or removed");
  app->add_option("--against", options->against, "Also check it against a head that --head wrote")
      ->type_name("FILE")
      ->needs(verify);
  CLI::Option* head =
      app->add_flag("--head", options->head, "Print the signed head of the log, to keep elsewhere")
          ->excludes(verify);
  for (const char* name :
       {"--after", "--limit", "--since", "--until", "--peer", "--dataset", "--csv"})
    app->get_option(name)->excludes(verify, head);
  return {app, [&globals, options] { return RunAudit(globals, *options); }};
}

}  // namespace cleave
