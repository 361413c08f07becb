#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {

Command WaitCommand(CLI::App& parent, const Globals& globals) {
  return JobCommand(
      parent, globals, "wait", "Follow a job until it ends, and exit as `train` would",
      [&globals](const Admin& admin, const std::string& id) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const v1::Job job, FollowUntilInterrupted(globals, admin, id));
        globals.PrintJob(job);
        return FailureOf(job);
      });
}

}  // namespace cleave
