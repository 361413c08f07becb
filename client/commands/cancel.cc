#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/views/job.h"

namespace cleave {

Command CancelCommand(CLI::App& parent, const Globals& globals) {
  return JobCommand(parent, globals, "cancel", "Stop a job on every party. Any of them may",
                    [&globals](const Admin& admin, const std::string& id) -> absl::Status {
                      ABSL_ASSIGN_OR_RETURN(const v1::Job job, admin.CancelJob(id));
                      if (job.state() != v1::JOB_STATE_CANCELLED) {
                        return Refused(id, " had ended already: it is ", StateName(job.state()),
                                       ".");
                      }
                      globals.Print(absl::StrCat(id, " is cancelled."), JobJson(job));
                      return absl::OkStatus();
                    });
}

}  // namespace cleave
