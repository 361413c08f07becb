#include <memory>

#include "client/commands/tensor_commands.h"

namespace cleave {

Command WeightsCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<WeightsOptions>();
  CLI::App* app =
      parent.add_subcommand("weights", "Register weights for jobs to start from")
          ->require_subcommand(1)
          ->add_subcommand("add", "Check a safetensors file, and keep a copy under a name");
  app->add_option("NAME", options->name, "What jobs and grants call it")->required();
  app->add_option("FILE", options->file, "A state_dict, saved as safetensors")->required();
  app->add_flag("--replace", options->replace,
                "Replace the weights under this name, keeping its grants");
  return TensorCommand(app, globals, &TensorCommands::add_weights, options);
}

}  // namespace cleave
