// What `check` and `graph` share: a job, planned for the inputs that the command line gives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/commands/tensor_commands.h"
#include "core/job/assignment.h"
#include "core/job/plan.h"

namespace cleave {

struct InspectedJob {
  Job job;
  JobPlan plan;
  // As from AutomaticSettings.
  Json automatic;
};

// What a partner is asked to train.
struct OwnShare {
  v1::Job job;
  Assignment assignment;
  ModelDefinition bottom;
};

// With -C, the inputs come from the party's own table and from its peers. Sizes that cannot be
// determined stay unknown, and a line on stderr says so.
absl::StatusOr<InspectedJob> Inspect(const Globals& globals, const InspectionOptions& options);

// With -C, JOB may be the id of a job in which that party is a partner. Nothing if it is not.
absl::StatusOr<std::optional<OwnShare>> FindOwnShare(const Globals& globals,
                                                     const std::string& job_file);

}  // namespace cleave
