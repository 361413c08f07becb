#include <memory>

#include "client/commands/tensor_commands.h"

namespace cleave {

Command ImportCommand(CLI::App& parent, const Globals& globals) {
  const auto file = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand(
      "import", "Print a FATE job conf as a job, and list what it leaves behind");
  app->add_option("FATE_CONF", *file, "A HeteroNN job conf of FATE 1.10 or 1.11, in JSON")
      ->required();
  return TensorCommand(app, globals, &TensorCommands::import_fate, file);
}

}  // namespace cleave
