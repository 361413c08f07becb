#include "server/partner.h"

#include <memory>
#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/protocol/check.h"
#include "core/protocol/opening.h"
#include "core/protocol/predict.h"
#include "core/protocol/train.h"

namespace cleave {
namespace {

// This party's part of a job that `leader` led.
absl::StatusOr<Part> PartFor(const Party& party, const Link& leader, const std::string& job_id) {
  const absl::StatusOr<v1::Job> job = party.jobs().Get(job_id);
  if (!job.ok() && !absl::IsNotFound(job.status())) return job.status();
  // One answer for both, so that a peer cannot find out about other leaders' jobs.
  if (!job.ok() || job->role() != v1::ROLE_PARTNER || job->leader() != leader.peer()) {
    return Shareable(Refused("it holds no part of ", job_id, " for ", leader.peer(), "."));
  }
  absl::StatusOr<Part> part = party.jobs().LoadPart(job_id);
  if (part.ok()) return part;
  return WithPeerMessage(part.status(), absl::StrCat("its part of ", job_id, " cannot be read."));
}

absl::StatusOr<Dataset> DatasetToTrain(const Party& party, const Link& leader,
                                       const PartyBlock& block) {
  return party.registry().ReadGranted(
      {leader.peer(), block.dataset, kUseTrain, block.columns, block.weights});
}

// `from` is an earlier job's id, or empty.
absl::StatusOr<Start> StartFor(const Party& party, const Link& leader, const PartyBlock& block,
                               const std::string& from) {
  Start start;
  if (!from.empty()) {
    ABSL_ASSIGN_OR_RETURN(start.earlier, PartFor(party, leader, from));
  } else if (block.weights) {
    ABSL_ASSIGN_OR_RETURN(start.weights, party.registry().ReadWeights(*block.weights));
  }
  return start;
}

absl::Status ServeCheck(const Party& party, Link& leader, const v1::Invitation& invitation) {
  ABSL_ASSIGN_OR_RETURN(const Assignment assignment,
                        Shareable(DecodeAssignment(invitation.check().assignment())));
  ABSL_ASSIGN_OR_RETURN(Dataset dataset, DatasetToTrain(party, leader, assignment.block));
  ABSL_ASSIGN_OR_RETURN(const PartyData data, BindPartner(assignment.block, std::move(dataset)));
  ABSL_ASSIGN_OR_RETURN(const Start start, StartFor(party, leader, assignment.block, ""));
  ABSL_RETURN_IF_ERROR(PartnerCheck(leader, assignment, data, start));
  spdlog::info("checked a job on dataset {} for {}", data.dataset.name(), leader.peer());
  return absl::OkStatus();
}

// Sets `recorded` once there is a job, whose end the board logs.
absl::Status ServeTraining(const Party& party, JobBoard& board, Link& leader,
                           const v1::Invitation& invitation, bool& recorded) {
  ABSL_ASSIGN_OR_RETURN(const Assignment assignment,
                        Shareable(DecodeAssignment(invitation.train().assignment())));
  const PartyBlock& block = assignment.block;
  const std::string& from = invitation.train().from_job_id();
  const absl::StatusOr<Dataset> dataset = DatasetToTrain(party, leader, block);
  // A peer without a grant leaves nothing in the folder. A table that cannot be read does make a
  // job, which is where its owner finds the reason.
  if (absl::IsPermissionDenied(dataset.status())) return dataset.status();

  v1::Job record;
  record.set_id(invitation.job_id());
  record.set_name(assignment.job_name);
  record.set_leader(leader.peer());
  record.set_role(v1::ROLE_PARTNER);
  record.set_from_job_id(from);
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<LiveJob> live, board.Open(std::move(record)));
  recorded = true;
  const std::stop_callback on_stop(live->stop_token(), [&] { leader.Cancel(); });
  return board.Run(*live, [&]() -> absl::Status {
    ABSL_RETURN_IF_ERROR(dataset.status());
    ABSL_ASSIGN_OR_RETURN(const PartyData data, BindPartner(block, *dataset));
    live->Describe(data);
    ABSL_ASSIGN_OR_RETURN(const Start start, StartFor(party, leader, block, from));
    return PartnerTraining(leader, assignment, data, live->Context(start));
  });
}

absl::Status ServePrediction(const Party& party, const JobBoard& board, Link& leader,
                             const v1::Invitation& invitation) {
  const std::string& job_id = invitation.job_id();
  const DeviceScope compute = board.Compute();
  ABSL_ASSIGN_OR_RETURN(const Part part, PartFor(party, leader, job_id));
  const Bottom& bottom = part.bottom.value();
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, party.registry().ReadGranted(
                                                   {leader.peer(), invitation.predict().dataset(),
                                                    kUsePredict, bottom.preprocessing.columns()}));
  ABSL_RETURN_IF_ERROR(PartnerPrediction(leader, bottom, dataset));
  spdlog::info("{}: scored dataset {} for {}", job_id, dataset.name(), leader.peer());
  return absl::OkStatus();
}

}  // namespace

void ServeLeader(const Party& party, JobBoard& board, Link& leader) {
  const std::stop_callback on_shutdown(board.shutdown_token(), [&] { leader.Cancel(); });
  bool recorded = false;
  const absl::Status outcome = board.Explain(Guard([&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const v1::Invitation invitation, AwaitInvitation(party.name(), leader));
    if (invitation.has_check()) return ServeCheck(party, leader, invitation);
    return invitation.has_train() ? ServeTraining(party, board, leader, invitation, recorded)
                                  : ServePrediction(party, board, leader, invitation);
  }));
  if (!outcome.ok() && !recorded) {
    spdlog::warn("a call from {} ended: {}", leader.peer(), Printable(outcome.message()));
  }
  leader.Close(FarewellFor(outcome));
}

}  // namespace cleave
