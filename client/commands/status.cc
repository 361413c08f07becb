#include "core/base/status.h"

#include "client/commands/command.h"

namespace cleave {

Command StatusCommand(CLI::App& parent, const Globals& globals) {
  return JobCommand(parent, globals, "status", "Show a job as this party knows it",
                    [&globals](const Admin& admin, const std::string& id) -> absl::Status {
                      ABSL_ASSIGN_OR_RETURN(const v1::Job job, admin.GetJob(id));
                      globals.PrintJob(job);
                      return absl::OkStatus();
                    });
}

}  // namespace cleave
