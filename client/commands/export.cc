#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"

namespace cleave {

Command ExportCommand(CLI::App& parent, const Globals& globals) {
  const auto output = std::make_shared<std::string>();
  Command command = JobCommand(
      parent, globals, "export", "Write this party's weights, under PyTorch's names",
      [&globals, output](const Admin& admin, const std::string& id) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(const std::string file, admin.ExportPart(id));
        // Weights and preprocessing reveal something about the table.
        ABSL_RETURN_IF_ERROR(WriteFile(*output, file, Readers::kOwner));
        globals.PrintWritten(absl::StrCat("Wrote this party's part of ", id, " to ", *output, "."),
                             {{"file", *output}, {"bytes", file.size()}});
        return absl::OkStatus();
      });
  command.app->add_option("-o,--out", *output, "The safetensors file to write")
      ->type_name("FILE")
      ->required();
  return command;
}

}  // namespace cleave
