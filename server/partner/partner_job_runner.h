// A partner's side of a job. Each call from the leader is one attempt, and takes over from any
// earlier call.
#pragma once

#include "server/partner/peer_call.h"

namespace cleave {

// The job's id is that of the call's audit entry. Returns what to close the link with.
absl::Status ServeTraining(PeerCall& call, const v1::TrainInvitation& invitation);

// The leader says that the job with this id has ended.
absl::Status ServeEndNotice(PeerCall& call, const std::string& job_id, const v1::Farewell& end);

}  // namespace cleave
