#include <memory>

#include "client/commands/inspection.h"
#include "core/base/status.h"
#include "core/graph/job_table.h"

namespace cleave {

Command CheckCommand(CLI::App& parent, const Globals& globals) {
  const auto inspection = std::make_shared<Inspection>();
  CLI::App* app = parent.add_subcommand(
      "check",
      "Check a job, and list its layers and what crosses. With -C, against the real peers");
  inspection->AddTo(*app);
  return {app, [&globals, inspection]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const InspectedJob found, inspection->Run(globals));
            globals.Print(JobTable(found.job, found.plan), JobTableJson(found.job, found.plan));
            return absl::OkStatus();
          }};
}

}  // namespace cleave
