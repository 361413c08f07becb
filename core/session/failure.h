// Decides what a failure does to a job, for leaders and partners alike. Nothing else decides that.
// A failure that is not known to be final pauses the job, and keeps its checkpoints.
#pragma once

#include <cstdint>

#include "absl/status/status.h"

#include "core/base/cause.h"

namespace cleave {

enum class Disposition : uint8_t {
  // The job waits, and the leader attempts it again.
  kRetry,
  // The job waits for `cleave resume`.
  kPause,
  // The job ends as failed or cancelled. Only this deletes checkpoints.
  kFail,
};

struct RetryState {
  // The job was just submitted, and its owner is still there to correct a mistake.
  bool just_submitted = false;
  // This party had a checkpoint when the attempt began, so the job has passed every check before.
  bool resumed = false;
  // This party has a checkpoint now.
  bool has_checkpoints = false;
  // `retry` in party.yaml has not run out.
  bool may_retry = true;
};

Disposition Decide(Cause cause, const RetryState& state);

// `failure`, with the status code that tells a peer of any release to do the same with the job.
absl::Status ForPeers(const absl::Status& failure, Disposition disposition);

}  // namespace cleave
