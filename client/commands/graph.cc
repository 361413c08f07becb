#include <memory>

#include "client/commands/tensor_commands.h"
#include "core/graph/canvas.h"

namespace cleave {

Command GraphCommand(CLI::App& parent, const Globals& globals) {
  const auto flags = std::make_shared<GraphFlags>();

  CLI::App* app =
      parent.add_subcommand("graph", "Draw a job: its parties, their layers and what they send");
  flags->inspection.AddTo(*app);
  app->add_option("-o,--out", flags->output, "The picture to write")
      ->type_name("FILE.{svg,png,dot}")
      ->required();
  app->add_option("--depth", flags->depth, "Levels of nested networks to open (default: 3)")
      ->check(CLI::Range(0, 100));
  app->add_flag("--expand-nested", flags->expand_nested, "Draw a box around each nested network");
  app->add_flag("--roll", flags->roll, "Draw a repeated block once, with its count");
  app->add_flag("--show-tensors", flags->show_tensors, "Draw the tensors between layers");
  app->add_flag("--show-functions", flags->show_functions, "Draw the functions that layers call");
  app->add_flag("--hide-shapes", flags->hide_shapes, "Leave shapes out");
  app->add_option("--direction", flags->direction, "From the inputs to the loss (default: TB)")
      ->transform(
          CLI::IsMember(std::vector<std::string>(std::begin(kDirections), std::end(kDirections)),
                        CLI::ignore_case));
  app->add_option("--mode", flags->mode, "Draw a training step, or scoring (default: train)")
      ->check(CLI::IsMember({"train", "eval"}));
  return TensorCommand(app, globals, &TensorCommands::graph, flags);
}

}  // namespace cleave
