#include <memory>

#include "client/commands/command.h"
#include "client/commands/table_flags.h"
#include "client/findings_view.h"
#include "client/job_view.h"
#include "client/leakage_view.h"
#include "client/rehearsal.h"
#include "core/base/status.h"

namespace cleave {
namespace {

struct SimulateOptions {
  std::string job_file;
  TableFlags tables;
  std::vector<std::string> weights;
  std::string out;
};

absl::Status RunSimulate(const Globals& globals, const SimulateOptions& options) {
  Rehearsal rehearsal = {.job_file = options.job_file, .out = options.out};
  ABSL_ASSIGN_OR_RETURN(rehearsal.job, ReadJobFile(options.job_file));
  ABSL_ASSIGN_OR_RETURN(rehearsal.tables, options.tables.Parse());
  ABSL_ASSIGN_OR_RETURN(rehearsal.weights, ByParty("--weights", "PARTY=FILE", options.weights));

  ABSL_ASSIGN_OR_RETURN(const RehearsalResult result, Rehearse(rehearsal));
  std::string results;
  for (const std::string& text : {ResultsText(result.job), LeakageLine(result.job)}) {
    if (!text.empty()) absl::StrAppend(&results, text, "\n");
  }
  globals.Print(absl::StrCat(results, "Output: ", options.out,
                             " (report.html, metrics.json, predictions.csv, weights/, parties/)"),
                JobJson(result.job));
  return absl::OkStatus();
}

}  // namespace

Command SimulateCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App* app = parent.add_subcommand(
      "simulate", "Rehearse a job on this machine, with one real daemon for each party");
  app->add_option("JOB", options->job_file, "A job file, in YAML or JSON")->required();
  options->tables.AddTo(*app, "A party's table. Give one for each");
  app->add_option("--weights", options->weights,
                  "The safetensors file that a party's `weights` stands for")
      ->type_name("PARTY=FILE");
  app->add_option("--out", options->out, "The folder for the results")
      ->type_name("DIR")
      ->required();
  return {app, [&globals, options] { return RunSimulate(globals, *options); }};
}

}  // namespace cleave
