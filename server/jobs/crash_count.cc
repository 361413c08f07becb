#include "server/jobs/crash_count.h"

#include "core/base/status.h"

namespace cleave {

absl::Status CountAttempt(ActiveJob& job) {
  const int crashes = job.Snapshot().unfinished_attempts();
  if (crashes >= kMostCrashes) {
    return WithPeerMessage(
        Error(Cause::kRepeatedCrashes, "the daemon died ", crashes,
              " times while it ran this job, with no checkpoint in between. It may have been "
              "killed for lack of memory. Give it more and resume the job, or cancel it."),
        "its daemon keeps dying while it runs this job, perhaps for lack of memory.");
  }
  job.Edit([&](v1::Job& record) { record.set_unfinished_attempts(crashes + 1); });
  return job.Store();
}

absl::Status ClearCrashCount(ActiveJob& job) {
  if (job.Snapshot().unfinished_attempts() == 0) return absl::OkStatus();
  job.Edit([](v1::Job& record) { record.clear_unfinished_attempts(); });
  return job.Store();
}

}  // namespace cleave
