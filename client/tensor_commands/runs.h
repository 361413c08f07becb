// The implementations of the commands that need LibTorch.
#pragma once

#include <string>

#include "client/commands/tensor_commands.h"

namespace cleave {

absl::Status RunCheckCommand(const Globals& globals, const InspectionOptions& options);
absl::Status RunGraph(const Globals& globals, const GraphFlags& flags);
absl::Status RunSimulate(const Globals& globals, const SimulateOptions& options);
absl::Status RunDemo(const Globals& globals, const DemoOptions& options);
absl::Status RunImport(const Globals& globals, const std::string& file);
absl::Status RunReference(const Globals& globals);
absl::Status RunReport(const Globals& globals, const ReportOptions& options);
absl::Status RunWeightsAdd(const Globals& globals, const WeightsOptions& options);
absl::StatusOr<Json> ReadOwnBottom(const std::string& file);
absl::StatusOr<Json> ReadOwnOptimizer(const std::string& file);

}  // namespace cleave
