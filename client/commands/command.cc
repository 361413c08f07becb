#include "client/commands/command.h"

#include <unistd.h>

#include <csignal>
#include <limits>
#include <memory>
#include <utility>

#include "client/console.h"
#include "client/follow.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/views/job.h"

namespace cleave {
namespace {

// Set before the signal handler is installed, because the handler cannot allocate.
std::string interrupt_message;

void SayJobGoesOn(int signal) {
  [[maybe_unused]] const ssize_t written =
      write(STDERR_FILENO, interrupt_message.data(), interrupt_message.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void Globals::Print(std::string_view text, const Json& value) const {
  if (json) {
    PrintJson(value);
  } else {
    PrintResult(text);
  }
}

void Globals::PrintWritten(std::string_view text, const Json& value) const {
  PrintMessage(text);
  if (json) PrintJson(value);
}

void Globals::PrintJob(const v1::Job& job) const { Print(JobText(job), JobJson(job)); }

void AddLimitOption(CLI::App& app, std::optional<int>& limit) {
  app.add_option("--limit", limit, "List at most this many (default: all)")
      ->type_name("N")
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
}

absl::Status CheckOneFormat(const Globals& globals, bool csv) {
  return csv && globals.json ? Invalid("give either --csv or --json.") : absl::OkStatus();
}

void PrintNextPage(std::string_view after) {
  PrintMessage(absl::StrCat("There are more. Add: --after ", after));
}

void AddReasonsOption(CLI::App& app, int& reasons) {
  app.add_option(
         "--reasons", reasons,
         "Add what most raised each score over a typical row's, with its effect in log-odds")
      ->type_name("N")
      ->check(CLI::Range(0, 1000).description(""));
}

void AddSpreadsheetFlag(CLI::App& app, bool& flag) {
  app.add_flag("--for-spreadsheet", flag,
               "Put ' before ids and classes that a spreadsheet would run as formulas");
}

void AddJobIdArgument(CLI::App& app, std::string& job_id) {
  app.add_option("JOB_ID", job_id, "As `train` printed it, or `jobs` lists it")->required();
}

Command JobCommand(CLI::App& parent, const Globals& globals, const std::string& name,
                   const std::string& description,
                   std::function<absl::Status(const Admin&, const std::string&)> run) {
  const auto job_id = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand(name, description);
  AddJobIdArgument(*app, *job_id);
  return {app, [&globals, job_id, run = std::move(run)]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
            return run(admin, *job_id);
          }};
}

absl::StatusOr<ByPartyName> ByParty(std::string_view option, std::string_view form,
                                    const std::vector<std::string>& values) {
  ByPartyName by_party;
  for (const std::string& value : values) {
    const size_t equals = value.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == value.size()) {
      return Invalid(option, ": expected ", form, ", but found ", Quoted(value), ".");
    }
    const std::string party = Printable(value.substr(0, equals));
    if (!by_party.emplace(party, value.substr(equals + 1)).second) {
      return Invalid(option, ": ", Quoted(party), " is given twice. Keep one.");
    }
  }
  return by_party;
}

void ScoringFlags::AddTo(CLI::App& app) {
  app.add_option("--dataset", datasets,
                 "The table for a party to use (default: the one that it trained on)")
      ->type_name("PARTY=NAME");
  app.add_option("--threshold", threshold,
                 "The lowest score that counts as positive (default: the job's)")
      ->type_name("SCORE");
  app.add_flag("--strict", strict, "Fail if any party's data has drifted since training");
}

void AddAsOfOption(CLI::App& app, std::string& as_of, const std::string& usual) {
  app.add_option("--as-of", as_of,
                 absl::StrCat("Use only events before this time (default: ", usual, ")"))
      ->type_name("TIME");
}

void PrintDrift(const PartyDrifts& drifts) {
  for (const std::string& message : DriftMessages(drifts)) PrintMessage(message);
}

void IdentityOptions::AddTo(CLI::App& app) {
  CLI::Option* first =
      app.add_option("--key", key, "A private key in PEM, to copy in (default: a fresh one)")
          ->type_name("FILE");
  CLI::Option* second = app.add_option("--certificate", certificate,
                                       "Its certificate in PEM, such as one from your own CA")
                            ->type_name("FILE");
  first->needs(second);
  second->needs(first);
}

absl::StatusOr<std::optional<Identity>> IdentityOptions::Read() const {
  if (key.empty() && certificate.empty()) return std::nullopt;
  return ReadIdentity(key, certificate);
}

absl::StatusOr<v1::Job> FollowUntilInterrupted(const Globals& globals, const Admin& admin,
                                               const std::string& job_id) {
  const std::string cleave = absl::StrCat("cleave -C ", ShellWord(globals.folder));
  interrupt_message = Printable(absl::StrCat("\nThe job is still running. To follow it: ", cleave,
                                             " wait ", ShellWord(job_id), "\nTo stop it: ", cleave,
                                             " cancel ", ShellWord(job_id), "\n"));
  std::signal(SIGINT, SayJobGoesOn);
  return FollowJob(admin, job_id);
}

}  // namespace cleave
