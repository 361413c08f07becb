#include <memory>

#include "client/commands/tensor_commands.h"

namespace cleave {

Command ReportCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<ReportOptions>();
  CLI::App* app =
      parent.add_subcommand("report", "Write what this party knows of a model, as one HTML file");
  AddJobIdArgument(*app, options->job_id);
  app->add_option("-o,--out", options->output, "The page to write")
      ->type_name("FILE.html")
      ->required();
  return TensorCommand(app, globals, &TensorCommands::report, options);
}

}  // namespace cleave
