// Helpers around absl::Status. Our code does not throw; Guard catches what libraries do.
#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#include "core/base/cause.h"

namespace cleave {

// An error whose message is `parts`, joined.
template <typename... Parts>
absl::Status Error(absl::StatusCode code, const Parts&... parts) {
  return absl::Status(code, absl::StrCat(parts...));
}

// The same, for a failure whose cause is known.
template <typename... Parts>
absl::Status Error(Cause cause, const Parts&... parts) {
  return WithCause(cause, Error(UsualCode(cause), parts...));
}

// The caller's mistake. Say where, what was found, what was needed and what to do.
template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return Error(Cause::kBadInput, parts...);
}

// The caller named something that is not there, or a name that is taken.
template <typename... Parts>
absl::Status NotFound(const Parts&... parts) {
  return WithCause(Cause::kBadInput, Error(absl::StatusCode::kNotFound, parts...));
}

template <typename... Parts>
absl::Status AlreadyExists(const Parts&... parts) {
  return WithCause(Cause::kBadInput, Error(absl::StatusCode::kAlreadyExists, parts...));
}

// The input is valid, but the current state does not allow the operation.
template <typename... Parts>
absl::Status Refused(const Parts&... parts) {
  return WithCause(Cause::kBadInput, Error(absl::StatusCode::kFailedPrecondition, parts...));
}

// Whether `status` blames the user's input, which the programs report with exit code 2.
bool IsBadInput(const absl::Status& status);

// The code with this number, or UNKNOWN if there is none.
absl::StatusCode CodeFromNumber(int number);

// Returns `status` with a new code and message, keeping its cause, blame and peer message.
absl::Status Restated(const absl::Status& status, absl::StatusCode code, std::string_view message);

// `status` with "`place`: " before its message. OK stays OK.
absl::Status At(std::string_view place, const absl::Status& status);

template <typename T>
absl::StatusOr<T> At(std::string_view place, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return At(place, result.status());
}

// An error's own message is for the owner, and may contain paths and data. Another party is only
// ever sent the error's peer message. WithPeerMessage sets that message, and Shareable sets it to
// the error's own message.
absl::Status WithPeerMessage(absl::Status status, std::string_view message);
absl::Status Shareable(const absl::Status& status);

template <typename T>
absl::StatusOr<T> Shareable(absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return Shareable(result.status());
}

std::optional<std::string> PeerMessage(const absl::Status& status);

// For input that exceeds a limit. The message may be sent to a peer, so `parts` must contain no
// path and no data value.
template <typename... Parts>
absl::Status OverLimit(const Parts&... parts) {
  return Shareable(Error(Cause::kOverLimit, parts...));
}

// Records that `party`, a peer, is at fault.
absl::Status Blame(std::string_view party, absl::Status status);
std::optional<std::string> BlamedParty(const absl::Status& status);

absl::Status FromException(const std::exception& exception);

// Calls `body`, which returns a Status or a StatusOr, and turns an exception into a status:
// RESOURCE_EXHAUSTED for std::bad_alloc, and otherwise INTERNAL.
template <typename Body>
std::invoke_result_t<Body> Guard(const Body& body) {
  try {
    return body();
  } catch (const std::exception& exception) {
    return FromException(exception);
  }
}

}  // namespace cleave
