// Shows a job on stderr as it runs: its features, classes and overlap first, then a progress bar
// on a terminal, and one plain line an epoch otherwise.
#pragma once

#include <string>

#include "client/admin.h"

namespace cleave {

// Returns the job once it has ended, in whatever state, or is paused.
absl::StatusOr<v1::Job> FollowJob(const Admin& admin, const std::string& id);

}  // namespace cleave
