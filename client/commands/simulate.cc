#include <memory>

#include "client/commands/command.h"
#include "client/job_view.h"
#include "client/rehearsal.h"
#include "core/base/limits.h"
#include "core/base/status.h"

namespace cleave {
namespace {

struct SimulateOptions {
  std::string job_file;
  std::vector<std::string> data;
  std::vector<std::string> ids;
  std::string out;
};

absl::Status RunSimulate(const Globals& globals, const SimulateOptions& options) {
  Rehearsal rehearsal = {.job_file = options.job_file, .out = options.out};
  ABSL_ASSIGN_OR_RETURN(rehearsal.job, ReadFile(options.job_file, kMaxDocumentBytes));
  ABSL_ASSIGN_OR_RETURN(rehearsal.files, ByParty("--data", "PARTY=FILE", options.data));
  std::vector<std::string> own_ids;
  std::vector<std::string> common_ids;
  for (const std::string& id : options.ids) {
    (id.find('=') == std::string::npos ? common_ids : own_ids).push_back(id);
  }
  if (common_ids.size() > 1) {
    return Invalid("--id: two columns are named for all parties. Write PARTY=COLUMN for each.");
  }
  if (!common_ids.empty()) rehearsal.default_id_column = common_ids[0];
  ABSL_ASSIGN_OR_RETURN(rehearsal.id_columns, ByParty("--id", "[PARTY=]COLUMN", own_ids));

  ABSL_ASSIGN_OR_RETURN(const RehearsalResult result, Rehearse(rehearsal));
  const MetricList& metrics = result.job.validation();
  globals.Print(
      absl::StrCat(metrics.empty() ? "" : "Validation: " + MetricsText(metrics) + "\n",
                   "Output: ", options.out, " (metrics.json, predictions.csv, weights/, parties/)"),
      JobJson(result.job));
  return absl::OkStatus();
}

}  // namespace

Command SimulateCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<SimulateOptions>();
  CLI::App* app = parent.add_subcommand(
      "simulate", "Rehearse a job on this machine, with one real daemon for each party");
  app->add_option("JOB", options->job_file, "A job file, in YAML or JSON")->required();
  app->add_option("--data", options->data, "A party's table. Give one for each")
      ->type_name("PARTY=FILE");
  app->add_option("--id", options->ids, "The id column, of all parties or of one (default: id)")
      ->type_name("[PARTY=]COLUMN");
  app->add_option("--out", options->out, "The folder for the results")
      ->type_name("DIR")
      ->required();
  return {app, [&globals, options] { return RunSimulate(globals, *options); }};
}

}  // namespace cleave
