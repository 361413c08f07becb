#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/views/job.h"
#include "core/views/rows.h"

namespace cleave {
namespace {

absl::Status RunAlign(const Globals& globals, const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(const std::string contents, ReadJobFile(file));
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  v1::TrainRequest request;
  request.set_align_only(true);
  ABSL_ASSIGN_OR_RETURN(const std::string id, admin.Train(contents, file, request));
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, FollowUntilInterrupted(globals, admin, id));
  ABSL_RETURN_IF_ERROR(FailureOf(job));
  globals.Print(OverlapText(job.rows()), JobJson(job));
  return absl::OkStatus();
}

}  // namespace

Command AlignCommand(CLI::App& parent, const Globals& globals) {
  const auto job_file = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand(
      "align", "Find how many ids a job's parties share, without training. Later jobs reuse it");
  app->add_option("JOB", *job_file, "A job file, in YAML or JSON")->required();
  return {app, [&globals, job_file] { return RunAlign(globals, *job_file); }};
}

}  // namespace cleave
