// Lists a daemon's jobs a page at a time, in either order, and perhaps only some of them.
#pragma once

#include "cleave/v1/admin.pb.h"
#include "server/jobs/job_manager.h"

namespace cleave {

absl::StatusOr<v1::ListJobsResponse> PageOfJobs(const JobManager& jobs,
                                                const v1::ListJobsRequest& request);

}  // namespace cleave
