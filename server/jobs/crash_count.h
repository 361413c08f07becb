// Stops a job that keeps killing its daemon. The system gives no warning before it kills a process
// for lack of memory, so each attempt is counted on disk before it works, and the count is cleared
// when it ends or writes a checkpoint. A count that is still there at the next attempt is of
// crashes.
#pragma once

#include "absl/status/status.h"

#include "server/jobs/active_job.h"

namespace cleave {

inline constexpr int kMostCrashes = 3;

// Cause::kRepeatedCrashes: that many attempts in a row never ended.
absl::Status CountAttempt(ActiveJob& job);
absl::Status ClearCrashCount(ActiveJob& job);

}  // namespace cleave
