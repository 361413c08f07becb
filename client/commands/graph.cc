#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

#include "client/commands/inspection.h"
#include "core/base/status.h"
#include "core/graph/job_graph.h"
#include "core/graph/render.h"

namespace cleave {
namespace {

struct GraphRequest {
  Inspection inspection;
  std::string output;
  std::string direction = "TB";
  std::string mode = "train";
  bool hide_shapes = false;
  GraphOptions options;
};

absl::StatusOr<std::string> DotOf(const Globals& globals, const Inspection& inspection,
                                  const GraphOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<OwnShare> share, inspection.FindOwnShare(globals));
  if (share) return ModelDot(share->bottom, options);
  ABSL_ASSIGN_OR_RETURN(const InspectedJob found, inspection.Run(globals));
  return JobDot(found.job, found.plan, options);
}

absl::Status RunGraph(const Globals& globals, const GraphRequest& request) {
  const std::string format =
      absl::AsciiStrToLower(absl::StripPrefix(Path(request.output).extension().string(), "."));
  if (std::ranges::count(kGraphFormats, format) == 0) {
    return Invalid(request.output,
                   ": its ending chooses the format. End it in .svg, .png or .dot.");
  }
  GraphOptions options = request.options;
  options.show_shapes = !request.hide_shapes;
  options.mode = request.mode == "train" ? Mode::kTrain : Mode::kEval;
  options.direction =
      static_cast<Direction>(std::ranges::find(kDirections, request.direction) - kDirections);
  ABSL_ASSIGN_OR_RETURN(const std::string dot, DotOf(globals, request.inspection, options));
  ABSL_ASSIGN_OR_RETURN(const std::string picture, Render(dot, format));
  ABSL_RETURN_IF_ERROR(WriteFile(request.output, picture, Readers::kAnyone));
  globals.PrintWritten(absl::StrCat("Wrote ", request.output, "."),
                       {{"file", request.output}, {"bytes", picture.size()}});
  return absl::OkStatus();
}

}  // namespace

Command GraphCommand(CLI::App& parent, const Globals& globals) {
  const auto request = std::make_shared<GraphRequest>();
  GraphOptions& options = request->options;
  CLI::App* app =
      parent.add_subcommand("graph", "Draw a job: its parties, their layers and what crosses");
  request->inspection.AddTo(*app);
  app->add_option("-o,--out", request->output, "The picture to write")
      ->type_name("FILE.{svg,png,dot}")
      ->required();
  app->add_option("--depth", options.depth, "Levels of nested networks to open (default: 3)")
      ->check(CLI::Range(0, 100));
  app->add_flag("--expand-nested", options.expand_nested, "Draw a box around each nested network");
  app->add_flag("--roll", options.roll, "Draw a repeated block once, with its count");
  app->add_flag("--show-tensors", options.show_tensors, "Draw the tensors between layers");
  app->add_flag("--show-functions", options.show_functions, "Draw the functions that layers call");
  app->add_flag("--hide-shapes", request->hide_shapes, "Leave shapes out");
  app->add_option("--direction", request->direction, "From the inputs to the loss (default: TB)")
      ->transform(
          CLI::IsMember(std::vector<std::string>(std::begin(kDirections), std::end(kDirections)),
                        CLI::ignore_case));
  app->add_option("--mode", request->mode, "Draw a training step, or scoring (default: train)")
      ->check(CLI::IsMember({"train", "eval"}));
  return {app, [&globals, request] { return RunGraph(globals, *request); }};
}

}  // namespace cleave
