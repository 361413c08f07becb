#include "client/program.h"

#include <string>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

constexpr CommandFactory kCommands[] = {
    DemoCommand, SimulateCommand, CheckCommand,   GraphCommand,   ImportCommand,  ReferenceCommand,
    InitCommand, TrustCommand,    DatasetCommand, WeightsCommand, GrantCommand,   TrainCommand,
    WaitCommand, StatusCommand,   JobsCommand,    CancelCommand,  PredictCommand, ExportCommand,
};

absl::Status UsageError(const CLI::App& app, const CLI::ParseError& error) {
  if (!app.get_subcommands().empty()) {
    return Invalid(error.what(), ". See: cleave ", app.get_subcommands()[0]->get_name(), " --help");
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  for (const std::string& word : app.remaining()) {
    if (word.starts_with('-')) continue;
    return Invalid("unknown command ", Quoted(word), ". ", Suggestion(word, names));
  }
  return Invalid(error.what(), ". To see Cleave at work, run: cleave demo\n\n", app.help());
}

absl::Status ParseAndRun(int argc, char** argv) {
  CLI::App app("Train one neural network across organisations that keep their tables.", "cleave");
  Globals globals;
  const CLI::Option* folder =
      app.add_option("-C", globals.folder, "The party's folder (default: this one)")
          ->type_name("DIR");
  app.add_flag("--json", globals.json, "Print results as JSON");
  app.set_version_flag("--version", "cleave " CLEAVE_VERSION);
  app.require_subcommand(1)->fallthrough();
  std::vector<Command> commands;
  for (const CommandFactory make : kCommands) commands.push_back(make(app, globals));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return UsageError(app, error);
    app.exit(error);  // Prints the help or the version.
    return absl::OkStatus();
  }
  globals.folder_given = folder->count() > 0;
  for (const Command& command : commands) {
    if (command.app->parsed()) ABSL_RETURN_IF_ERROR(command.run());
  }
  return std::cout ? absl::OkStatus() : Refused("the result could not be written to stdout.");
}

}  // namespace

int ClientMain(int argc, char** argv) {
  // gRPC's own log repeats, less clearly, the failures that we report.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  const absl::Status status = Guard([&] { return ParseAndRun(argc, argv); });
  if (status.ok()) return 0;
  PrintMessage(absl::StrCat("error: ", status.message()));
  return IsBadInput(status) ? 2 : 1;
}

}  // namespace cleave
