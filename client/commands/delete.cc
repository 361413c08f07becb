#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {

Command DeleteCommand(CLI::App& parent, const Globals& globals) {
  return JobCommand(parent, globals, "delete",
                    "Remove this party's part of a model, and the ids that it aligned",
                    [&globals](const Admin& admin, const std::string& id) -> absl::Status {
                      ABSL_RETURN_IF_ERROR(admin.DeleteJob(id));
                      globals.Print(absl::StrCat("Deleted this party's part of ", id,
                                                 ". Each other party deletes its own."),
                                    {{"job", id}, {"deleted", true}});
                      return absl::OkStatus();
                    });
}

}  // namespace cleave
