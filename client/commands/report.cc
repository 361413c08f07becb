#include "client/report/report.h"

#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {

Command ReportCommand(CLI::App& parent, const Globals& globals) {
  const auto file = std::make_shared<std::string>();
  Command command = JobCommand(
      parent, globals, "report", "Write what this party knows of a model, as one HTML file",
      [&globals, file](const Admin& admin, const std::string& id) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const v1::GetJobResponse found, admin.GetJobAndFile(id));
        ABSL_ASSIGN_OR_RETURN(const std::string page, ReportHtml(found.job(), found.file()));
        ABSL_RETURN_IF_ERROR(WriteFile(*file, page, Readers::kAnyone));
        globals.PrintWritten(absl::StrCat("Wrote ", *file, "."),
                             {{"file", *file}, {"bytes", page.size()}});
        return absl::OkStatus();
      });
  command.app->add_option("-o,--out", *file, "The page to write")
      ->type_name("FILE.html")
      ->required();
  return command;
}

}  // namespace cleave
