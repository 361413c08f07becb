#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {

Command HealthCommand(CLI::App& parent, const Globals& globals) {
  return {parent.add_subcommand("health", "Exit with 0 if this party's daemon is serving"),
          [&globals]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
            ABSL_RETURN_IF_ERROR(admin.CheckHealth());
            globals.Print("SERVING", {{"status", "SERVING"}});
            return absl::OkStatus();
          }};
}

}  // namespace cleave
