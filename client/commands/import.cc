#include <memory>

#include "absl/strings/ascii.h"

#include "client/commands/command.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/job/fate_import.h"

namespace cleave {

Command ImportCommand(CLI::App& parent, const Globals& globals) {
  const auto file = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand(
      "import", "Print a FATE job conf as a job, and list what it leaves behind");
  app->add_option("FATE_CONF", *file, "A HeteroNN job conf of FATE 1.10 or 1.11, in JSON")
      ->required();
  return {app, [&globals, file]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const Json conf, ReadDocument(*file));
            ABSL_ASSIGN_OR_RETURN(const ImportedJob imported, At(*file, ImportFateConf(conf)));
            globals.Print(absl::StripTrailingAsciiWhitespace(ToYaml(imported.job)), imported.job);
            PrintMessage("Not carried over:");
            for (const std::string& setting : imported.left_behind) PrintMessage("- " + setting);
            return absl::OkStatus();
          }};
}

}  // namespace cleave
