#include "core/protocol/opening.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/protocol/frames.h"

namespace cleave {
namespace {

absl::Status SendHello(Link& link) {
  Frame frame;
  frame.mutable_hello()->set_protocol_version(kProtocolVersion);
  return link.Send(frame);
}

absl::Status AwaitHello(std::string_view self, Link& link) {
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(link, Frame::kHello));
  const uint32_t theirs = frame.hello().protocol_version();
  if (theirs == kProtocolVersion) return absl::OkStatus();
  const std::string_view older = theirs < kProtocolVersion ? link.peer() : self;
  return Blame(link.peer(), Shareable(Refused(link.peer(), " speaks protocol version ", theirs,
                                              ", but ", self, " speaks version ", kProtocolVersion,
                                              ". Upgrade Cleave at ", older, ".")));
}

}  // namespace

absl::Status Invite(std::string_view self, Links partners,
                    std::span<const v1::Invitation> invitations) {
  for (Link* partner : partners) ABSL_RETURN_IF_ERROR(SendHello(*partner));
  for (size_t i = 0; i < partners.size(); ++i) {
    ABSL_RETURN_IF_ERROR(AwaitHello(self, *partners[i]));
    Frame frame;
    *frame.mutable_invitation() = invitations[i];
    ABSL_RETURN_IF_ERROR(partners[i]->Send(frame));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Invitation> AwaitInvitation(std::string_view self, Link& leader) {
  ABSL_RETURN_IF_ERROR(SendHello(leader));
  ABSL_RETURN_IF_ERROR(AwaitHello(self, leader));
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(leader, Frame::kInvitation));
  const v1::Invitation& invitation = frame.invitation();
  const auto named = [](const std::string& name) { return CheckName("name", name).ok(); };
  const std::string& from = invitation.train().from_job_id();
  const bool purposeful =
      invitation.has_train() ? from.empty() || named(from) : named(invitation.predict().dataset());
  if (!invitation.has_check() && (!purposeful || !named(invitation.job_id()))) {
    return Violation(leader, "a malformed invitation");
  }
  return invitation;
}

}  // namespace cleave
