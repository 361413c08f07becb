// The causes of failure, as an enum. The code that notices a failure attaches its cause to the
// status, and core/session/failure.h decides from that cause what happens to a job.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace cleave {

enum class Cause : uint8_t {
  // No cause was attached, as with an exception from a library.
  kUnknown,
  // A job, a table or a request is wrong.
  kBadInput,
  kCancelled,
  // An owner refused: through a grant, through `protect` in party.yaml, or by rejecting the job.
  kDenied,
  kBrokenProtocol,
  kDiverged,
  // A peer says that the job has failed, or has paused, on its side.
  kEndedAtPeer,
  kPausedAtPeer,
  // A link broke, or a daemon stopped or is busy.
  kInterrupted,
  // No connection to a partner could be made.
  kUnreachable,
  // A peer's pinned card changed while a link was open, or a certificate expired.
  kTrustChanged,
  // Another process holds the database's write lock.
  kDatabaseLocked,
  // A peer has another protocol version, or lacks a feature.
  kIncompatible,
  // One of the `limits` in party.yaml was exceeded.
  kOverLimit,
  // The tables, weights or settings that a job began with are no longer the same.
  kInputsChanged,
  kDiskFull,
  kOutOfMemory,
  kFolderUnusable,
  // The daemon keeps dying while it runs this job.
  kRepeatedCrashes,
};

// The name that `status --json` shows, such as "disk_full".
std::string_view CauseName(Cause cause);
// Returns kUnknown for a name that this release does not know.
Cause CauseFromName(std::string_view name);

// The default status code of an error with this cause.
absl::StatusCode UsualCode(Cause cause);

// Returns `status` with its cause set to `cause`. OK stays OK.
absl::Status WithCause(Cause cause, absl::Status status);
Cause CauseOf(const absl::Status& status);

}  // namespace cleave
