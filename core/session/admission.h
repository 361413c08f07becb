// How partners join a job, at each attempt: the leader invites all, and once all have admitted it,
// asks each for a place among its running jobs. It asks in order of name, as every leader does, so
// no two jobs can each hold a place that the other is waiting for.
#pragma once

#include <functional>
#include <string>

#include "cleave/v1/job.pb.h"
#include "core/job/job.h"
#include "core/link/link.h"

namespace cleave {

// Hears once of each partner that keeps the job waiting.
using Delayed = std::function<void(const std::string& partner)>;

// `from_job_id` may be empty. Returns each partner's admission.
absl::StatusOr<std::vector<v1::Admission>> InviteToTrain(Links partners, const Job& job,
                                                         const std::string& job_id,
                                                         const std::string& from_job_id,
                                                         const Delayed& awaits_approval);

absl::Status AskForSlots(Links partners, const Delayed& queued);

// Call it after an admission that is not pending. `take` waits a moment for a place, and says
// whether it got one.
absl::Status GiveSlot(Link& leader, const std::function<bool()>& take);

// Tells a partner how a job ended, outside the job's own conversation.
absl::Status TellEnd(std::string_view self, Link& partner, const std::string& job_id,
                     const v1::Farewell& end);
absl::Status ConfirmEnd(Link& leader);

}  // namespace cleave
