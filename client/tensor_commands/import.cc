#include "absl/strings/ascii.h"

#include "client/console.h"
#include "client/tensor_commands/runs.h"
#include "core/job/fate_import.h"

namespace cleave {

absl::Status RunImport(const Globals& globals, const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(const Json conf, ReadDocument(file));
  ABSL_ASSIGN_OR_RETURN(const ImportedJob imported, At(file, ImportFateConf(conf)));
  globals.Print(absl::StripTrailingAsciiWhitespace(ToYaml(imported.job)), imported.job);
  PrintMessage("Not carried over:");
  for (const std::string& setting : imported.left_behind) PrintMessage("- " + setting);
  return absl::OkStatus();
}

}  // namespace cleave
