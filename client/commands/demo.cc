#include <memory>

#include "client/commands/tensor_commands.h"

namespace cleave {

Command DemoCommand(CLI::App& parent, const Globals& globals) {
  const auto out = std::make_shared<std::string>("cleave-demo");
  CLI::App* app = parent.add_subcommand(
      "demo", "Train a bank and a credit bureau together, and compare with the bank alone");
  app->add_option("--out", *out, "The folder for the results (default: cleave-demo)")
      ->type_name("DIR");
  return TensorCommand(app, globals, &TensorCommands::demo, out);
}

}  // namespace cleave
