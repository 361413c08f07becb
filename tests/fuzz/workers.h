// What passes between a daemon and its workers. The orders go to one real worker, with MPI.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

std::vector<std::string> WorkerSeeds();
std::vector<std::string> BadWorkerInputs();

// The input is a launcher's line with a heartbeat, or requests to a worker that has a model. The
// worker answers each with what was asked for, or with a failure.
absl::Status RunWorkerMessages(std::string_view input);

}  // namespace cleave
