// The CLI's commands, one to a file, and what they share.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/status/statusor.h"

#include "cleave/v1/job.pb.h"
#include "client/admin.h"
#include "core/base/document.h"
#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/party/certificate.h"
#include "core/views/drift.h"
#include "core/views/job.h"

namespace cleave {

struct TensorCommands;

using ByPartyName = std::map<std::string, std::string>;

struct Globals {
  std::string folder = ".";
  bool folder_given = false;
  bool json = false;
  // Loads the commands that need LibTorch. This may restart the process as cleave-full, so call it
  // before reading any input or printing.
  std::function<absl::StatusOr<const TensorCommands*>()> load_tensor_commands;

  // Prints a command's result in the form that was asked for.
  void Print(std::string_view text, const Json& value) const;
  // For a command whose result is a file, which may be stdout: the text goes to stderr.
  void PrintWritten(std::string_view text, const Json& value) const;
  void PrintJob(const v1::Job& job) const;
};

struct Command {
  CLI::App* app;
  // Called once the command line is parsed, if it chose `app`.
  std::function<absl::Status()> run;
};

// Adds a command and its options to `parent`.
using CommandFactory = Command (*)(CLI::App& parent, const Globals& globals);

Command AlignCommand(CLI::App& parent, const Globals& globals);
Command ApplicationCommand(CLI::App& parent, const Globals& globals);
Command ApproveCommand(CLI::App& parent, const Globals& globals);
Command AuditCommand(CLI::App& parent, const Globals& globals);
Command CancelCommand(CLI::App& parent, const Globals& globals);
Command CertificateCommand(CLI::App& parent, const Globals& globals);
Command CheckCommand(CLI::App& parent, const Globals& globals);
Command CompletionCommand(CLI::App& parent, const Globals& globals);
Command ConsoleCommand(CLI::App& parent, const Globals& globals);
Command DatasetCommand(CLI::App& parent, const Globals& globals);
Command DatasetMockCommand(CLI::App& parent, const Globals& globals);
Command DatasetListCommand(CLI::App& parent, const Globals& globals);
Command DatasetRemoveCommand(CLI::App& parent, const Globals& globals);
Command DatasetShowCommand(CLI::App& parent, const Globals& globals);
Command DeleteCommand(CLI::App& parent, const Globals& globals);
Command DemoCommand(CLI::App& parent, const Globals& globals);
Command DeployCommand(CLI::App& parent, const Globals& globals);
Command DoctorCommand(CLI::App& parent, const Globals& globals);
Command DriftCommand(CLI::App& parent, const Globals& globals);
Command EvaluateCommand(CLI::App& parent, const Globals& globals);
Command ExplainCommand(CLI::App& parent, const Globals& globals);
Command ExportCommand(CLI::App& parent, const Globals& globals);
Command ForgetCommand(CLI::App& parent, const Globals& globals);
Command GrantCommand(CLI::App& parent, const Globals& globals);
Command GrantsCommand(CLI::App& parent, const Globals& globals);
Command GraphCommand(CLI::App& parent, const Globals& globals);
Command HealthCommand(CLI::App& parent, const Globals& globals);
Command ImportCommand(CLI::App& parent, const Globals& globals);
Command InitCommand(CLI::App& parent, const Globals& globals);
Command JobsCommand(CLI::App& parent, const Globals& globals);
Command PredictCommand(CLI::App& parent, const Globals& globals);
Command ReferenceCommand(CLI::App& parent, const Globals& globals);
Command RejectCommand(CLI::App& parent, const Globals& globals);
Command ReplicasCommand(CLI::App& parent, const Globals& globals);
Command ReportCommand(CLI::App& parent, const Globals& globals);
Command ResumeCommand(CLI::App& parent, const Globals& globals);
Command ReviewCommand(CLI::App& parent, const Globals& globals);
Command RevokeCommand(CLI::App& parent, const Globals& globals);
Command ScoreCommand(CLI::App& parent, const Globals& globals);
Command SimulateCommand(CLI::App& parent, const Globals& globals);
Command StatusCommand(CLI::App& parent, const Globals& globals);
Command TrainCommand(CLI::App& parent, const Globals& globals);
Command TrustCommand(CLI::App& parent, const Globals& globals);
Command UntrustCommand(CLI::App& parent, const Globals& globals);
Command UsageCommand(CLI::App& parent, const Globals& globals);
Command WaitCommand(CLI::App& parent, const Globals& globals);
Command WeightsCommand(CLI::App& parent, const Globals& globals);

// Add --limit to a listing, and print the hint that says where the next page starts.
void AddLimitOption(CLI::App& app, std::optional<int>& limit);
void PrintNextPage(std::string_view after);

// For a command that has --csv.
absl::Status CheckOneFormat(const Globals& globals, bool csv);

// --for-spreadsheet.
void AddSpreadsheetFlag(CLI::App& app, bool& flag);

void AddReasonsOption(CLI::App& app, int& reasons);

void AddJobIdArgument(CLI::App& app, std::string& job_id);

// A command that takes a JOB_ID and calls the party's daemon.
Command JobCommand(CLI::App& parent, const Globals& globals, const std::string& name,
                   const std::string& description,
                   std::function<absl::Status(const Admin&, const std::string& job_id)> run);

// Splits the values of an option such as `--data bank=bank.csv`. `form` is "PARTY=FILE".
absl::StatusOr<ByPartyName> ByParty(std::string_view option, std::string_view form,
                                    const std::vector<std::string>& values);

// --dataset and --threshold, for the commands that score a table.
struct ScoringFlags {
  void AddTo(CLI::App& app);

  // A PredictRequest, an EvaluateRequest or a Deployment.
  template <typename Request>
  absl::StatusOr<Request> For(const std::string& job_id) const {
    Request request;
    request.set_job_id(Printable(job_id));
    if (threshold) request.set_threshold(*threshold);
    ABSL_ASSIGN_OR_RETURN(const auto names, ByParty("--dataset", "PARTY=NAME", datasets));
    for (const auto& [party, name] : names) (*request.mutable_datasets())[party] = Printable(name);
    return request;
  }

  std::vector<std::string> datasets;
  std::optional<double> threshold;
  bool strict = false;
};

void AddAsOfOption(CLI::App& app, std::string& as_of, const std::string& usual);

// Warns on stderr of any party whose data has drifted.
void PrintDrift(const PartyDrifts& drifts);

// --key and --certificate.
struct IdentityOptions {
  void AddTo(CLI::App& app);
  // Nothing if the options were not given.
  absl::StatusOr<std::optional<Identity>> Read() const;

  std::string key;
  std::string certificate;
};

// Like FollowJob, but Ctrl-C prints a reminder that the job keeps running.
absl::StatusOr<v1::Job> FollowUntilInterrupted(const Globals& globals, const Admin& admin,
                                               const std::string& job_id);

}  // namespace cleave
