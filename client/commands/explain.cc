#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/views/importances.h"

namespace cleave {

Command ExplainCommand(CLI::App& parent, const Globals& globals) {
  return JobCommand(parent, globals, "explain",
                    "Show how much each own column, and each partner, moves a model's scores",
                    [&globals](const Admin& admin, const std::string& id) -> absl::Status {
                      ABSL_ASSIGN_OR_RETURN(const v1::Job job, admin.GetJob(id));
                      ABSL_RETURN_IF_ERROR(CheckHasImportances(job));
                      globals.Print(ImportancesText(job), ImportancesJson(job));
                      return absl::OkStatus();
                    });
}

}  // namespace cleave
