#include "core/session/admission.h"

#include <algorithm>
#include <array>

#include "core/base/status.h"
#include "core/job/assignment.h"
#include "core/job/columns.h"
#include "core/link/frames.h"
#include "core/session/handshake.h"

namespace cleave {
namespace {

constexpr int64_t kSlotWanted = 0;
constexpr int64_t kSlotQueued = 1;
constexpr int64_t kSlotGiven = 2;

}  // namespace

std::vector<ProtocolFeature> FeaturesNeeded(const Job& job) {
  const auto automatic = [](const PartyBlock& block) {
    return !block.label && (block.automatic || block.form.mode == Preprocess::kQuantile ||
                            block.optimizer.dict.contains("shrinkage"));
  };
  std::vector<ProtocolFeature> features;
  if (job.train.average || job.train.batch_size == TrainSettings::kAutomaticBatch ||
      std::ranges::any_of(job.parties, automatic)) {
    features.push_back(kAutomaticModels);
  }
  if (job.judging.refit) features.push_back(kRefit);
  return features;
}

absl::StatusOr<Job> AsAdmitted(Job job, Links partners, std::span<const v1::Admission> admissions) {
  for (size_t i = 0; i < partners.size(); ++i) {
    const std::string& name = admissions[i].level();
    const std::optional<Level> level = name.empty() ? Level::kOpen : FindLevel(name);
    if (!level || (level == Level::kSealed && job.encryption.traits().encrypts))
      return Violation(*partners[i], "a level that the job cannot have");
    PartyBlock& block = job.parties[i < job.leader ? i : i + 1];
    block.level = *level;
    block.events = admissions[i].events();
    if (block.events) ABSL_RETURN_IF_ERROR(CheckHasAsOf(job, block.name));
  }
  if (job.SendsGradients() && !job.align_only) ABSL_RETURN_IF_ERROR(CheckRandomisable(job));
  return job;
}

absl::StatusOr<std::vector<v1::Admission>> InviteToTrain(Links partners, const Job& job,
                                                         const std::string& job_id,
                                                         const std::string& from_job_id,
                                                         const Delayed& awaits_approval) {
  std::vector<v1::Invitation> invitations;
  for (size_t i = 0; i < job.parties.size(); ++i) {
    if (i == job.leader) continue;
    v1::Invitation& invitation = invitations.emplace_back();
    invitation.set_job_id(job_id);
    invitation.mutable_train()->set_assignment(EncodeAssignment(AssignmentOf(job, i)));
    invitation.mutable_train()->set_from_job_id(from_job_id);
    invitation.mutable_train()->set_purpose(job.purpose);
  }
  ABSL_RETURN_IF_ERROR(
      Invite(job.parties[job.leader].name, partners, invitations, FeaturesNeeded(job)));
  return AwaitAdmissions(partners, awaits_approval);
}

absl::Status AskForSlots(Links partners, const Delayed& queued) {
  std::vector<Link*> ordered = Present(partners);
  std::ranges::sort(ordered, {}, &Link::peer);
  for (Link* partner : ordered) {
    ABSL_RETURN_IF_ERROR(SendNumber(*partner, Frame::kPlace, kSlotWanted));
    for (bool first = true;; first = false) {
      ABSL_ASSIGN_OR_RETURN(const int64_t answer,
                            AwaitNumber(*partner, Frame::kPlace, kSlotQueued, kSlotGiven));
      if (answer == kSlotGiven) break;
      if (first) queued(partner->peer());
    }
  }
  return absl::OkStatus();
}

absl::Status GiveSlot(Link& leader, const std::function<bool()>& take) {
  ABSL_RETURN_IF_ERROR(AwaitNumber(leader, Frame::kPlace, kSlotWanted, kSlotWanted).status());
  // Sending is also how this side notices that the leader has given up.
  while (!take()) ABSL_RETURN_IF_ERROR(SendNumber(leader, Frame::kPlace, kSlotQueued));
  return SendNumber(leader, Frame::kPlace, kSlotGiven);
}

absl::Status TellEnd(std::string_view self, Link& partner, const std::string& job_id,
                     const v1::Farewell& end) {
  v1::Invitation invitation;
  invitation.set_job_id(job_id);
  *invitation.mutable_end() = end;
  ABSL_RETURN_IF_ERROR(Invite(self, std::array{&partner}, {&invitation, 1}));
  return AwaitNumber(partner, Frame::kFinished, 0, 0).status();
}

absl::Status ConfirmEnd(Link& leader) { return SendNumber(leader, Frame::kFinished, 0); }

}  // namespace cleave
