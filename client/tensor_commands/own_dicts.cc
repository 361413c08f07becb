#include "client/tensor_commands/runs.h"
#include "core/nn/network.h"
#include "core/nn/optimizers/optimizer.h"

namespace cleave {

absl::StatusOr<Json> ReadOwnBottom(const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(Json bottom, ReadDocument(file));
  if (!bottom.is_structured()) return Invalid(file, ": expected a list of layers.");
  // The input's shape depends on the job, so only the names can be checked here.
  ABSL_RETURN_IF_ERROR(PlanLayer(bottom, {}, file).status());
  return bottom;
}

absl::StatusOr<Json> ReadOwnOptimizer(const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(Json optimizer, ReadDocument(file));
  ABSL_RETURN_IF_ERROR(At(file, ParseOptimizer(optimizer, "").status()));
  return optimizer;
}

}  // namespace cleave
