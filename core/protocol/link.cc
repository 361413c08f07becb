#include "core/protocol/link.h"

#include "core/base/status.h"
#include "core/base/unicode.h"

namespace cleave {

std::vector<Link*> Present(Links partners) {
  std::vector<Link*> present(partners.begin(), partners.end());
  std::erase(present, nullptr);
  return present;
}

v1::Farewell FarewellFor(const absl::Status& outcome) {
  v1::Farewell farewell;
  if (outcome.ok()) return farewell;
  farewell.set_code(static_cast<int32_t>(outcome.code()));
  if (const std::optional<std::string> message = PeerMessage(outcome)) {
    farewell.set_message(Printable(*message));
  } else if (IsBreak(outcome) && BlamedParty(outcome)) {
    farewell.set_message(
        absl::StrCat("it has lost touch with ", BlamedParty(outcome).value(), "."));
  } else if (const std::optional<std::string> party = BlamedParty(outcome)) {
    farewell.set_message(absl::StrCat("the job stopped because of ", *party, "."));
  } else if (absl::IsResourceExhausted(outcome)) {
    farewell.set_message("its disk or its memory is full.");
  } else {
    farewell.set_message(
        "the job failed on this side. Its owner can see why in its status or log.");
  }
  return farewell;
}

absl::Status FarewellError(const std::string& peer, const v1::Farewell& farewell) {
  if (farewell.code() == 0) {
    return Blame(peer, Refused(peer, " ended the conversation before it was over."));
  }
  constexpr size_t kLongest = 4000;
  return Blame(peer, Error(CodeFromNumber(farewell.code()), peer, " says: ",
                           Printable(std::string_view(farewell.message()).substr(0, kLongest))));
}

bool IsBreak(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
}

absl::Status Stopped() { return Shareable(absl::CancelledError("the job was cancelled.")); }

}  // namespace cleave
