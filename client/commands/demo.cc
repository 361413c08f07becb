#include <memory>

#include "client/commands/tensor_commands.h"

namespace cleave {

Command DemoCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<DemoOptions>();
  CLI::App* app = parent.add_subcommand(
      "demo", "Train a bank and a credit bureau together, and compare with the bank alone");
  app->add_option("--out", options->out, "The folder for the results (default: cleave-demo)")
      ->type_name("DIR");
  app->add_flag("--console", options->console,
                "Then keep both running, each with its web console, until Ctrl-C");
  return TensorCommand(app, globals, &TensorCommands::demo, options);
}

}  // namespace cleave
