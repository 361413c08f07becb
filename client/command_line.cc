#include "client/command_line.h"

#include <string>
#include <vector>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/sources/s3_source.h"
#include "core/party/layout.h"

namespace cleave {
namespace {

constexpr struct {
  CommandFactory make;
  std::string_view example;
} kCommands[] = {
    {DemoCommand, "demo"},
    {SimulateCommand,
     "simulate --data bank=bank.csv --data bureau=bureau.csv --label bank=Status --out simulation"},
    {CheckCommand, "-C bank check job.yaml"},
    {GraphCommand, "graph job.yaml --input bank=15 --input bureau=11 -o job.svg"},
    {ImportCommand, "import conf.json >job.yaml"},
    {ReferenceCommand, "reference | grep Conv2d"},
    {InitCommand,
     "init bureau --name bureau --listen 0.0.0.0:7443 --advertise bureau.example:7443"},
    {TrustCommand, "-C bank trust bureau-card.yaml"},
    {UntrustCommand, "-C bureau untrust bank"},
    {CertificateCommand, "-C bank certificate --key key.pem --certificate issued.pem"},
    {DoctorCommand, "-C bank doctor bureau"},
    {HealthCommand, "-C bank health"},
    {ReplicasCommand, "-C bank replicas"},
    {ConsoleCommand, "-C bureau console"},
    {DatasetCommand, "-C bank dataset add loans loans.csv --id customer"},
    {DatasetShowCommand, "-C bank dataset show loans"},
    {DatasetListCommand, "-C bank dataset list"},
    {DatasetRemoveCommand, "-C bank dataset remove loans"},
    {DatasetMockCommand, "-C bank dataset mock bureau histories --ids loans -o bureau.csv"},
    {WeightsCommand, "-C bureau weights add pretrained bottom.safetensors"},
    {GrantCommand,
     "-C bureau grant bank histories --columns Income,Job --min-overlap 1000 --approval"},
    {GrantsCommand, "-C bank grants bureau"},
    {RevokeCommand, "-C bureau revoke bank histories"},
    {ReviewCommand, "-C bureau review JOB_ID"},
    {ApproveCommand, "-C bureau approve JOB_ID"},
    {RejectCommand, "-C bureau reject JOB_ID --reason 'The cut layer is too wide'"},
    {AuditCommand, "-C bureau audit --peer bank --since 2031-01-01"},
    {UsageCommand, "-C bureau usage --month 2031-01 --csv >january.csv"},
    {ForgetCommand, "-C bureau forget histories C00017 C00342"},
    {AlignCommand, "-C bank align job.yaml"},
    {TrainCommand, "-C bank train job.yaml"},
    {WaitCommand, "-C bank wait JOB_ID"},
    {StatusCommand, "-C bank --json status JOB_ID"},
    {JobsCommand, "-C bank jobs"},
    {CancelCommand, "-C bank cancel JOB_ID"},
    {ResumeCommand, "-C bank resume JOB_ID"},
    {PredictCommand, "-C bank predict JOB_ID --dataset bank=applicants -o scores.csv"},
    {EvaluateCommand, "-C bank evaluate JOB_ID --dataset bank=last_quarter --threshold 0.3"},
    {DriftCommand, "-C bank drift credit@production --live"},
    {ExplainCommand, "-C bank explain JOB_ID"},
    {ReportCommand, "-C bank report JOB_ID -o report.html"},
    {DeployCommand, "-C bank deploy JOB_ID --as credit@production --dataset bureau=current"},
    {ScoreCommand, "-C bank score credit@production C00017 C00342"},
    {ApplicationCommand, "-C bank application website --out website-keys"},
    {ExportCommand, "-C bank export JOB_ID -o bank.safetensors"},
    {DeleteCommand, "-C bureau delete JOB_ID"},
    {CompletionCommand, "completion bash >~/.local/share/bash-completion/completions/cleave"},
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

absl::Status ParseAndRun(int argc, char** argv, Globals globals) {
  CLI::App app("Train one neural network across organisations that keep their tables.", "cleave");
  app.get_formatter()->enable_footer_formatting(false);

  const CLI::Option* folder =
      app.add_option("-C", globals.folder, "The party's folder (default: this one)")
          ->type_name("DIR");
  app.add_flag("--json", globals.json, "Print results as JSON");
  app.set_version_flag("--version", "cleave " CLEAVE_VERSION);
  app.require_subcommand(1)->fallthrough();
  std::vector<Command> commands;
  for (const auto& [make, example] : kCommands) {
    commands.emplace_back(make(app, globals))
        .app->footer(absl::StrCat("Example:\n  cleave ", example));
  }
  app.footer("Start with `cleave demo`. Each command's --help has an example.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return UsageError(app, error);
    app.exit(error);  // Prints the help or the version.
    return absl::OkStatus();
  }
  globals.folder_given = folder->count() > 0;
  // A command that needs the party reports what is wrong with its settings.
  SetLimits(ReadFolderConfig(globals.folder).value_or(Config()).limits);
  for (const Command& command : commands) {
    if (command.app->parsed()) ABSL_RETURN_IF_ERROR(command.run());
  }
  return std::cout ? absl::OkStatus() : Refused("the result could not be written to stdout.");
}

}  // namespace

int RunCommandLine(
    int argc, char** argv,
    const std::function<absl::StatusOr<const TensorCommands*>()>& load_tensor_commands) {
  // gRPC's own log repeats, less clearly, the failures that we report.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  const absl::Status status = Guard(
      [&] { return ParseAndRun(argc, argv, {.load_tensor_commands = load_tensor_commands}); });
  FinishS3();
  if (status.ok()) return 0;
  PrintMessage(absl::StrCat("error: ", status.message()));
  return IsBadInput(status) ? 2 : 1;
}

}  // namespace cleave
