#include <memory>

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/views/findings.h"
#include "core/views/job.h"
#include "core/views/leakage.h"

namespace cleave {
namespace {

struct TrainOptions {
  std::string job_file;
  std::string from;
  std::string request_id;
  bool detach = false;
};

absl::Status RunTrain(const Globals& globals, const TrainOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadJobFile(options.job_file));
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  v1::TrainRequest request;
  request.set_request_id(Printable(options.request_id));
  request.set_from_job_id(Printable(options.from));
  ABSL_ASSIGN_OR_RETURN(const std::string id, admin.Train(text, options.job_file, request));
  if (!globals.json) PrintResult(id);
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, options.detach
                                               ? admin.GetJob(id)
                                               : FollowUntilInterrupted(globals, admin, id));
  if (globals.json) PrintJson(JobJson(job));
  if (options.detach) {
    PrintMessage(InputsText(job));
    for (const std::string& caution : job.cautions()) PrintMessage("Caution: " + caution);
    return absl::OkStatus();
  }
  if (job.has_failure() && !options.request_id.empty())
    PrintMessage("This request id always gives this job. To start another, use a new id.");
  ABSL_RETURN_IF_ERROR(FailureOf(job));
  const std::string results = ResultsText(job);
  PrintMessage(results.empty() ? "Done." : "Done. " + results);
  if (job.has_leakage()) PrintMessage(LeakageLine(job));
  return absl::OkStatus();
}

}  // namespace

Command TrainCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<TrainOptions>();
  CLI::App* app = parent.add_subcommand(
      "train", "Start a job, print its id and follow it. The job outlives this command");
  app->add_option("JOB", options->job_file, "A job file, in YAML or JSON")->required();
  app->add_option("--from", options->from,
                  "Warm-start from every party's part of this finished job")
      ->type_name("JOB_ID")
      ->check(CLI::Validator([](const std::string& id) { return id.empty() ? "it is empty" : ""; },
                             ""));
  app->add_option("--request-id", options->request_id,
                  "Your own name for this submission. A repeat gives the same job")
      ->type_name("TEXT");
  app->add_flag("--detach", options->detach, "Return as soon as the job has started");
  return {app, [&globals, options] { return RunTrain(globals, *options); }};
}

}  // namespace cleave
