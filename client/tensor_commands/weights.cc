#include "client/tensor_commands/runs.h"
#include "core/base/text.h"
#include "core/owner/sharing.h"
#include "core/part/stored.h"

namespace cleave {

absl::Status RunWeightsAdd(const Globals& globals, const WeightsOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const WeightsFile file, WeightsFile::Read(options.file));
  ABSL_RETURN_IF_ERROR(
      AddWeights(party, options.name, file.bytes, options.replace ? Replace::kYes : Replace::kNo));
  std::vector<std::string> names;
  for (const auto& [name, tensor] : file.weights.tensors) names.push_back(name);
  globals.Print(absl::StrCat("Added ", options.name, ": ", Counted(std::ssize(names), "tensor"),
                             " (", Listed(names), ")."),
                {{"name", options.name}, {"tensors", names}});
  return absl::OkStatus();
}

}  // namespace cleave
