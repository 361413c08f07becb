// What a validator would object to in a finished model, from the leader's record of its job.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/job.pb.h"

namespace cleave {

// Warns of a model that is no better than a constant, was still improving quickly, or is badly
// calibrated. `job` must have its epochs.
std::vector<std::string> ModelWarnings(const v1::Job& job);

}  // namespace cleave
