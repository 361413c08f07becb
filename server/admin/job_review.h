// Works out what a peer's job asks of this party's data, for its owner to decide on.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "server/jobs/job_manager.h"

namespace cleave {

// It reads this party's tables, and sends nothing. FAILED_PRECONDITION: this party leads the job,
// or no grant allows it any more.
absl::StatusOr<v1::ReviewJobResponse> ReviewOf(const PartyFolder& party, const JobManager& jobs,
                                               const std::string& job_id);

}  // namespace cleave
