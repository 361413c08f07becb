// One self-contained page about a model, from one party's own record of its job.
#pragma once

#include <string>

#include "absl/status/statusor.h"

#include "cleave/v1/job.pb.h"

namespace cleave {

// `file` is the job file, which only the leader has. FAILED_PRECONDITION: the job made no model.
absl::StatusOr<std::string> ReportHtml(const v1::Job& job, const std::string& file);

}  // namespace cleave
