#include "core/session/handshake.h"

#include <algorithm>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/link/frames.h"

namespace cleave {
namespace {

absl::Status SendHello(Link& link) {
  Frame frame;
  frame.mutable_hello()->set_protocol_version(kProtocolVersion);
  for (const ProtocolFeature& feature : kProtocolFeatures)
    frame.mutable_hello()->add_features(feature.name);
  return link.Send(frame);
}

absl::Status AwaitHello(std::string_view self, Link& link) {
  ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(link, Frame::kHello));
  for (const ProtocolFeature& feature : kProtocolFeatures) {
    if (std::ranges::count(frame.hello().features(), feature.name) > 0)
      link.AddPeerFeature(feature);
  }
  const uint32_t theirs = frame.hello().protocol_version();
  if (theirs == kProtocolVersion) return absl::OkStatus();
  const std::string_view older = theirs < kProtocolVersion ? link.peer() : self;
  return Blame(link.peer(),
               Shareable(Error(Cause::kIncompatible, link.peer(), " speaks protocol version ",
                               theirs, ", but ", self, " speaks version ", kProtocolVersion,
                               ". Upgrade Cleave at ", older, ".")));
}

absl::Status CheckFeatures(const Link& link, std::span<const ProtocolFeature> needs) {
  for (const ProtocolFeature& feature : needs) {
    if (link.PeerHas(feature)) continue;
    return Blame(link.peer(), Shareable(Error(Cause::kIncompatible, "this needs the feature ",
                                              feature.name, ", which ", link.peer(),
                                              " lacks. Upgrade Cleave at ", link.peer(), ".")));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Invite(std::string_view self, Links partners,
                    std::span<const v1::Invitation> invitations,
                    std::span<const ProtocolFeature> needs) {
  for (Link* partner : partners) ABSL_RETURN_IF_ERROR(SendHello(*partner));
  for (size_t i = 0; i < partners.size(); ++i) {
    ABSL_RETURN_IF_ERROR(AwaitHello(self, *partners[i]));
    ABSL_RETURN_IF_ERROR(CheckFeatures(*partners[i], needs));
    Frame frame;
    *frame.mutable_invitation() = invitations[i];
    if (frame.invitation().predict().reasons() && !partners[i]->PeerHas(kColumnReasons)) {
      frame.mutable_invitation()->mutable_predict()->clear_reasons();
    }
    if (frame.invitation().has_train() && !partners[i]->PeerHas(kJobPurposes))
      frame.mutable_invitation()->mutable_train()->clear_purpose();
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
  const v1::PredictInvitation& whole =
      invitation.has_private_table() ? invitation.private_table() : invitation.predict();
  const std::string& dataset = (invitation.has_score() ? invitation.score() : whole).dataset();
  const bool purposeful = invitation.has_end() ||
                          (invitation.has_train() ? from.empty() || named(from) : named(dataset));
  if (invitation.has_count() && named(invitation.count().dataset())) return invitation;
  if (!invitation.has_check() && !invitation.has_describe() &&
      (!purposeful || !named(invitation.job_id()))) {
    return Violation(leader, "a malformed invitation");
  }
  return invitation;
}

absl::Status SendAdmission(Link& leader, const v1::Admission& admission) {
  Frame frame;
  *frame.mutable_admission() = admission;
  return leader.Send(frame);
}

absl::StatusOr<std::vector<v1::Admission>> AwaitAdmissions(
    Links partners, const std::function<void(const std::string& partner)>& pending) {
  std::vector<v1::Admission> admissions(partners.size());
  // Read the partners in turn, so that one's refusal is noticed while another is still pending.
  for (bool first = true; first || std::ranges::any_of(admissions, &v1::Admission::pending);
       first = false) {
    for (size_t i = 0; i < partners.size(); ++i) {
      if (!first && !admissions[i].pending()) continue;
      ABSL_ASSIGN_OR_RETURN(const Frame frame, Await(*partners[i], Frame::kAdmission));
      admissions[i] = frame.admission();
      if (first && admissions[i].pending()) pending(partners[i]->peer());
    }
  }
  return admissions;
}

}  // namespace cleave
