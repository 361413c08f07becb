#include "client/commands/command.h"
#include "client/findings_view.h"
#include "client/job_view.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

absl::Status RunJobs(const Globals& globals) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Job> jobs, admin.ListJobs());
  std::vector<std::vector<std::string>> lines = {
      {"JOB", "STATE", "STARTED", "LEADER", "VALIDATION", "NAME"}};
  Json list = Json::array();
  for (const v1::Job& job : jobs) {
    Json& json = list.emplace_back(JobJson(job));
    json.erase("epochs");
    const v1::Metric* metric = HeadlineMetric(job.validation());
    lines.push_back({job.id(), StateName(job.state()), json["started"], job.leader(),
                     metric == nullptr ? "-" : MetricText(*metric), job.name()});
  }
  globals.Print(Aligned(lines), list);
  return absl::OkStatus();
}

}  // namespace

Command JobsCommand(CLI::App& parent, const Globals& globals) {
  return {parent.add_subcommand("jobs", "List this party's jobs, oldest first"),
          [&globals] { return RunJobs(globals); }};
}

}  // namespace cleave
