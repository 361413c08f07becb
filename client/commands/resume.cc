#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {

Command ResumeCommand(CLI::App& parent, const Globals& globals) {
  const auto detach = std::make_shared<bool>();
  Command command = JobCommand(
      parent, globals, "resume", "Resume a paused job from its checkpoint, and follow it",
      [&globals, detach](const Admin& admin, const std::string& id) -> absl::Status {
        ABSL_RETURN_IF_ERROR(admin.ResumeJob(id));
        ABSL_ASSIGN_OR_RETURN(const v1::Job job, *detach
                                                     ? admin.GetJob(id)
                                                     : FollowUntilInterrupted(globals, admin, id));
        globals.PrintJob(job);
        return FailureOf(job);
      });
  command.app->add_flag("--detach", *detach, "Return as soon as the job has resumed");
  return command;
}

}  // namespace cleave
