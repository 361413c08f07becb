#include <memory>

#include "client/commands/command.h"
#include "core/views/job.h"

namespace cleave {
namespace {

struct JobsOptions {
  std::string after;
  std::optional<int> limit;
};

absl::Status RunJobs(const Globals& globals, const JobsOptions& options) {
  constexpr int kPageSize = 200;
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  std::vector<v1::Job> jobs;
  std::string after = options.after;
  do {
    ABSL_ASSIGN_OR_RETURN(const v1::ListJobsResponse page,
                          admin.ListJobs(after, options.limit.value_or(kPageSize)));
    jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
    after = page.next_page_token();
  } while (!after.empty() && !options.limit);
  globals.Print(JobListText(jobs), JobListJson(jobs));
  if (!after.empty()) PrintNextPage(after);
  return absl::OkStatus();
}

}  // namespace

Command JobsCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<JobsOptions>();
  CLI::App* app = parent.add_subcommand("jobs", "List this party's jobs, oldest first");
  app->add_option("--after", options->after, "Start after this job")->type_name("JOB_ID");
  AddLimitOption(*app, options->limit);
  return {app, [&globals, options] { return RunJobs(globals, *options); }};
}

}  // namespace cleave
