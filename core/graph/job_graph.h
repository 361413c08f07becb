// Draws a job in DOT: a box for each party with its layers, and the activations and gradients that
// the parties exchange.
#pragma once

#include <string>

#include "core/graph/network_graph.h"
#include "core/job/plan.h"

namespace cleave {

absl::StatusOr<std::string> JobDot(const Job& job, const JobPlan& plan,
                                   const GraphOptions& options = {});

}  // namespace cleave
