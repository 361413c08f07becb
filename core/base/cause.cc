#include "core/base/cause.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/cord.h"

namespace cleave {
namespace {

constexpr std::string_view kCauseKey = "cleave/cause";

struct CauseRow {
  Cause cause;
  std::string_view name;
  absl::StatusCode code;
};

constexpr CauseRow kCauses[] = {
    {Cause::kUnknown, "unknown", absl::StatusCode::kInternal},
    {Cause::kBadInput, "bad_input", absl::StatusCode::kInvalidArgument},
    {Cause::kCancelled, "cancelled", absl::StatusCode::kCancelled},
    {Cause::kDenied, "denied", absl::StatusCode::kPermissionDenied},
    {Cause::kBrokenProtocol, "broken_protocol", absl::StatusCode::kFailedPrecondition},
    {Cause::kDiverged, "diverged", absl::StatusCode::kOutOfRange},
    {Cause::kEndedAtPeer, "ended_at_peer", absl::StatusCode::kFailedPrecondition},
    {Cause::kPausedAtPeer, "paused_at_peer", absl::StatusCode::kAborted},
    {Cause::kInterrupted, "interrupted", absl::StatusCode::kUnavailable},
    {Cause::kUnreachable, "unreachable", absl::StatusCode::kUnavailable},
    {Cause::kTrustChanged, "trust_changed", absl::StatusCode::kUnavailable},
    {Cause::kDatabaseLocked, "database_locked", absl::StatusCode::kInternal},
    {Cause::kIncompatible, "incompatible", absl::StatusCode::kFailedPrecondition},
    {Cause::kOverLimit, "over_limit", absl::StatusCode::kInvalidArgument},
    {Cause::kInputsChanged, "inputs_changed", absl::StatusCode::kAborted},
    {Cause::kDiskFull, "disk_full", absl::StatusCode::kResourceExhausted},
    {Cause::kOutOfMemory, "out_of_memory", absl::StatusCode::kResourceExhausted},
    {Cause::kFolderUnusable, "folder_unusable", absl::StatusCode::kAborted},
    {Cause::kRepeatedCrashes, "repeated_crashes", absl::StatusCode::kAborted},
};

const CauseRow& RowOf(Cause cause) { return *std::ranges::find(kCauses, cause, &CauseRow::cause); }

}  // namespace

std::string_view CauseName(Cause cause) { return RowOf(cause).name; }

Cause CauseFromName(std::string_view name) {
  const auto* const found = std::ranges::find(kCauses, name, &CauseRow::name);
  return found == std::end(kCauses) ? Cause::kUnknown : found->cause;
}

absl::StatusCode UsualCode(Cause cause) { return RowOf(cause).code; }

absl::Status WithCause(Cause cause, absl::Status status) {
  status.SetPayload(kCauseKey, absl::Cord(CauseName(cause)));
  return status;
}

Cause CauseOf(const absl::Status& status) {
  return CauseFromName(std::string(status.GetPayload(kCauseKey).value_or(absl::Cord())));
}

}  // namespace cleave
