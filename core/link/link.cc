#include "core/link/link.h"

#include <algorithm>
#include <optional>

#include "absl/strings/cord.h"

#include "core/base/status.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

constexpr std::string_view kPeerCauseKey = "cleave/peer-cause";

std::string MessageWithoutDetails(const absl::Status& outcome) {
  if (const std::optional<std::string> party = BlamedParty(outcome)) {
    return absl::StrCat(
        IsBreak(outcome) ? "it has lost its connection to " : "the job stopped because of ", *party,
        ".");
  }
  switch (CauseOf(outcome)) {
    case Cause::kDiskFull:
      return "its disk is full.";
    case Cause::kOutOfMemory:
      return "it ran out of memory.";
    case Cause::kDatabaseLocked:
      return "another process has locked its database.";
    case Cause::kFolderUnusable:
      return "it cannot use its folder. Its owner can see why in its status.";
    default:
      return "something went wrong on this side. Its owner can see what in its status or log.";
  }
}

// On the wire, the status code says what the sender has done with the job. A code that does not
// clearly mean a failure is taken as a pause.
Cause CauseOfFarewell(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return Cause::kInterrupted;
    case absl::StatusCode::kCancelled:
      return Cause::kCancelled;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return Cause::kEndedAtPeer;
    default:
      return Cause::kPausedAtPeer;
  }
}

}  // namespace

std::vector<Link*> Present(Links partners) {
  std::vector<Link*> present(partners.begin(), partners.end());
  std::erase(present, nullptr);
  return present;
}

v1::Farewell FarewellFor(const absl::Status& outcome) {
  v1::Farewell farewell;
  if (outcome.ok()) return farewell;
  farewell.set_code(static_cast<int32_t>(outcome.code()));
  farewell.set_message(Printable(PeerMessage(outcome).value_or(MessageWithoutDetails(outcome))));
  return farewell;
}

bool CloseLink(Link& link, const absl::Status& outcome) {
  v1::Farewell farewell = FarewellFor(outcome);
  if (!outcome.ok() && link.PeerHas(kFailureCauses))
    farewell.set_cause(CauseName(RootCause(outcome)));
  return link.Close(farewell);
}

absl::Status FarewellError(const std::string& peer, const v1::Farewell& farewell) {
  if (farewell.code() == 0) {
    return Blame(
        peer, Error(Cause::kBrokenProtocol, peer, " ended the conversation before it was over."));
  }
  constexpr size_t kLongest = 4000;
  const absl::StatusCode code = CodeFromNumber(farewell.code());
  absl::Status error = Error(
      code, peer, " says: ", Printable(std::string_view(farewell.message()).substr(0, kLongest)));
  // A peer without failure-causes has this code for a full disk.
  const Cause given = farewell.cause().empty() && absl::IsResourceExhausted(error)
                          ? Cause::kDiskFull
                          : CauseFromName(farewell.cause());
  if (given != Cause::kUnknown) error.SetPayload(kPeerCauseKey, absl::Cord(CauseName(given)));
  return Blame(peer, WithCause(CauseOfFarewell(code), error));
}

Cause RootCause(const absl::Status& status) {
  const std::optional<absl::Cord> given = status.GetPayload(kPeerCauseKey);
  return given ? CauseFromName(std::string(*given)) : CauseOf(status);
}

bool IsBreak(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
}

absl::Status Stopped() { return Shareable(Error(Cause::kCancelled, "the job was cancelled.")); }

}  // namespace cleave
