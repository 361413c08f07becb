#include "core/base/status.h"

#include <new>

#include "absl/strings/cord.h"

namespace cleave {
namespace {

constexpr std::string_view kPeerMessageKey = "cleave/peer-message";
constexpr std::string_view kBlameKey = "cleave/blame";

std::optional<std::string> Payload(const absl::Status& status, std::string_view key) {
  const std::optional<absl::Cord> payload = status.GetPayload(key);
  if (!payload) return std::nullopt;
  return std::string(*payload);
}

}  // namespace

bool IsBadInput(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
         absl::IsAlreadyExists(status);
}

absl::StatusCode CodeFromNumber(int number) {
  const bool known = number >= 0 && number <= static_cast<int>(absl::StatusCode::kUnauthenticated);
  return known ? static_cast<absl::StatusCode>(number) : absl::StatusCode::kUnknown;
}

absl::Status Restated(const absl::Status& status, absl::StatusCode code, std::string_view message) {
  absl::Status restated(code, message);
  status.ForEachPayload(
      [&](std::string_view key, const absl::Cord& payload) { restated.SetPayload(key, payload); });
  return restated;
}

absl::Status At(std::string_view place, const absl::Status& status) {
  if (status.ok() || place.empty()) return status;
  return Restated(status, status.code(), absl::StrCat(place, ": ", status.message()));
}

absl::Status WithPeerMessage(absl::Status status, std::string_view message) {
  status.SetPayload(kPeerMessageKey, absl::Cord(message));
  return status;
}

absl::Status Shareable(const absl::Status& status) {
  return WithPeerMessage(status, status.message());
}

std::optional<std::string> PeerMessage(const absl::Status& status) {
  return Payload(status, kPeerMessageKey);
}

absl::Status Blame(std::string_view party, absl::Status status) {
  status.SetPayload(kBlameKey, absl::Cord(party));
  return status;
}

std::optional<std::string> BlamedParty(const absl::Status& status) {
  return Payload(status, kBlameKey);
}

absl::Status FromException(const std::exception& exception) {
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
    return Error(Cause::kOutOfMemory,
                 "out of memory. Free some, raise the memory limit of this process, or lower "
                 "train.batch_size.");
  }
  // LibTorch puts a stack trace after the first line.
  const std::string_view what = exception.what();
  return absl::InternalError(what.substr(0, what.find('\n')));
}

}  // namespace cleave
