// Tells partners that a job has ended, if they were away when it did. The job's `untold` lists
// them.
#pragma once

#include <string>

#include "server/jobs/job_manager.h"

namespace cleave {

void MarkTold(const std::string& partner, v1::Job& record);

// Keeps trying for as long as this party retries. It does nothing for a job that has not ended.
void TellPartners(const PartyFolder& party, JobManager& jobs, const std::string& job_id);

}  // namespace cleave
