// Converts a FATE 1.10 or 1.11 job conf with a HeteroNN component into a job.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"

namespace cleave {

struct ImportedJob {
  // ParseJob accepts it. Its parties are guest, host, host1...
  Json job;
  // A note for each setting of the conf that the job does not carry over: its path, and the
  // consequence.
  std::vector<std::string> left_behind;
};

// INVALID_ARGUMENT: it is not such a conf, or its networks are not ones that a job can have.
absl::StatusOr<ImportedJob> ImportFateConf(const Json& document);

}  // namespace cleave
