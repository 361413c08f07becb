#include "client/report/report.h"

#include "client/tensor_commands/runs.h"

namespace cleave {

absl::Status RunReport(const Globals& globals, const ReportOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const v1::GetJobResponse found, admin.GetJobAndFile(options.job_id));
  ABSL_ASSIGN_OR_RETURN(const std::string page, ReportHtml(found.job(), found.file()));
  ABSL_RETURN_IF_ERROR(WriteFile(options.output, page, Readers::kAnyone));
  globals.PrintWritten(absl::StrCat("Wrote ", options.output, "."),
                       {{"file", options.output}, {"bytes", page.size()}});
  return absl::OkStatus();
}

}  // namespace cleave
