// Draws a job: a box for each party, its layers, and what crosses between the boxes.
#pragma once

#include <string>

#include "core/graph/network_graph.h"
#include "core/job/plan.h"

namespace cleave {

absl::StatusOr<std::string> JobDot(const Job& job, const JobPlan& plan,
                                   const GraphOptions& options = {});

}  // namespace cleave
