#include "core/session/failure.h"

#include "core/base/status.h"
#include "core/link/link.h"

namespace cleave {

Disposition Decide(Cause cause, const RetryState& state) {
  const Disposition retry = state.may_retry ? Disposition::kRetry : Disposition::kPause;
  switch (cause) {
    case Cause::kCancelled:
    case Cause::kDenied:
    case Cause::kBrokenProtocol:
    case Cause::kDiverged:
    case Cause::kEndedAtPeer:
      return Disposition::kFail;
    // If the job resumed, its input was valid before and has since changed, so it can be repaired.
    case Cause::kBadInput:
      return state.resumed ? Disposition::kPause : Disposition::kFail;
    case Cause::kOverLimit:
      return state.has_checkpoints ? Disposition::kPause : Disposition::kFail;
    case Cause::kIncompatible:
      return state.just_submitted && !state.has_checkpoints ? Disposition::kFail
                                                            : Disposition::kPause;
    // For a new job, this usually means a wrong address or missing trust.
    case Cause::kUnreachable:
      return state.just_submitted ? Disposition::kFail : retry;
    case Cause::kInterrupted:
    case Cause::kTrustChanged:
    case Cause::kDatabaseLocked:
      return retry;
    case Cause::kUnknown:
    case Cause::kPausedAtPeer:
    case Cause::kInputsChanged:
    case Cause::kDiskFull:
    case Cause::kOutOfMemory:
    case Cause::kFolderUnusable:
    case Cause::kRepeatedCrashes:
      break;
  }
  return Disposition::kPause;
}

absl::Status ForPeers(const absl::Status& failure, Disposition disposition) {
  if (failure.ok() || disposition == Disposition::kFail) return failure;
  const bool retries = disposition == Disposition::kRetry;
  if (retries && IsBreak(failure)) return failure;
  return Restated(failure, retries ? absl::StatusCode::kUnavailable : absl::StatusCode::kAborted,
                  failure.message());
}

}  // namespace cleave
