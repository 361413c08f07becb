#include <memory>

#include "client/commands/tensor_commands.h"

namespace cleave {

Command CheckCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<InspectionOptions>();
  CLI::App* app = parent.add_subcommand(
      "check", "Check a job, and list its layers and traffic. With -C, ask the real peers");
  options->AddTo(*app);
  return TensorCommand(app, globals, &TensorCommands::check, options);
}

}  // namespace cleave
