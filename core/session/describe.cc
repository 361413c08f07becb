#include "core/session/describe.h"

#include <array>
#include <string>

#include "core/base/key.h"
#include "core/base/status.h"
#include "core/link/frames.h"
#include "core/session/handshake.h"

namespace cleave {

absl::StatusOr<v1::Offer> AskOffer(std::string_view self, Link& partner) {
  std::array<v1::Invitation, 1> invitation;
  invitation[0].mutable_describe();
  ABSL_RETURN_IF_ERROR(Invite(self, std::array{&partner}, invitation));
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(partner, Frame::kOffer));
  return frame.offer();
}

absl::Status Echo(Link& partner, size_t bytes) {
  std::string message(bytes, '\0');
  Key::Fresh().Fill(std::as_writable_bytes(std::span(message)));
  ABSL_RETURN_IF_ERROR(SendBytes(partner, Frame::kEcho, message));
  ABSL_ASSIGN_OR_RETURN(const std::string back, AwaitBytes(partner, Frame::kEcho, bytes));
  return back == message ? absl::OkStatus() : Violation(partner, "an echo that differs");
}

absl::Status EndEchoes(Link& partner) { return SendNumber(partner, Frame::kFinished, 0); }

absl::Status PartnerDescribe(Link& leader, const v1::Offer& offer) {
  Frame frame;
  *frame.mutable_offer() = offer;
  for (int echoes = 0; echoes <= kMostEchoes; ++echoes) {
    ABSL_RETURN_IF_ERROR(leader.Send(frame));
    ABSL_ASSIGN_OR_RETURN(frame, leader.Receive());
    if (frame.has_finished()) return absl::OkStatus();
    if (!frame.has_echo() || frame.echo().size() > kLargestEcho) break;
  }
  return Violation(leader, "other than a few echoes");
}

}  // namespace cleave
