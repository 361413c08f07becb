#include "core/session/model_admission.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/exposure.h"
#include "core/nn/task.h"

namespace cleave {

absl::Status AdmitBottom(const Grant& grant, const Network& bottom, int64_t embedding_weights) {
  ABSL_ASSIGN_OR_RETURN(const int64_t width, OutputWidth(bottom));
  if (grant.max_cut > 0 && width > grant.max_cut) {
    return GrantRefusal(
        absl::StrCat("its grant allows a cut layer of ", Counted(grant.max_cut, "value"),
                     ", but this one has ", WithCommas(width), "."),
        grant, absl::StrCat(" --max-cut=", width, " --amend"));
  }
  const int64_t count = bottom.root().Parameters() + embedding_weights;
  if (grant.max_parameters > 0 && count > grant.max_parameters) {
    return GrantRefusal(
        absl::StrCat("its grant allows ", Counted(grant.max_parameters, "parameter"),
                     ", but this bottom model has ", WithCommas(count), "."),
        grant, absl::StrCat(" --max-parameters=", count, " --amend"));
  }
  const std::optional<std::string> path = ExposedPath(bottom);
  if (!path || grant.allow_exposure) return absl::OkStatus();
  return GrantRefusal(
      absl::StrCat(
          "this bottom model would expose its columns: a path to the cut layer (", *path,
          ") meets no secret weights. Start it with a Linear layer, or ask for an exception."),
      grant, " --allow-exposure --amend");
}

std::vector<std::string> BottomWarnings(const Network& bottom, int64_t width) {
  std::vector<std::string> warnings;
  if (const std::optional<std::string> path = ExposedPath(bottom)) {
    warnings.push_back(
        absl::StrCat("A partner refuses this bottom model by default: a path to the cut layer (",
                     *path, ") meets no secret weights, and so exposes its columns."));
  }
  if (const int64_t cut = OutputWidth(bottom).value_or(0); cut >= width) {
    warnings.push_back(absl::StrCat("The cut layer has ", Counted(cut, "value"), " for ",
                                    Counted(width, "input"), ", so it can carry all of them."));
  }
  return warnings;
}

}  // namespace cleave
