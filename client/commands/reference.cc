#include "client/commands/tensor_commands.h"

namespace cleave {

Command ReferenceCommand(CLI::App& parent, const Globals& globals) {
  CLI::App* app = parent.add_subcommand("reference",
                                        "List every layer, loss and optimizer, with its arguments");
  return TensorCommand(app, globals, &TensorCommands::reference);
}

}  // namespace cleave
