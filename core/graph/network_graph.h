// Draws a network's layers, with their shapes and parameter counts. The options are torchview's.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/graph/canvas.h"
#include "core/nn/model.h"

namespace cleave {

struct GraphOptions {
  // How many levels of nested networks and wrapped modules are opened. At 1, each is one node, and
  // at 0 so is the whole network.
  int64_t depth = 3;
  // Whether an opened network or module gets a box around it.
  bool expand_nested = false;
  // Whether a block that repeats is drawn once, with its count.
  bool roll = false;
  // Whether the tensors between layers get nodes.
  bool show_tensors = false;
  // Whether layers are opened to the LibTorch functions that they call.
  bool show_functions = false;
  bool show_shapes = true;
  Direction direction = Direction::kTopToBottom;
  Mode mode = Mode::kTrain;

  // Empty if shapes are hidden.
  std::string ShapeLine(const Spec& spec) const { return show_shapes ? SpecText(spec) : ""; }
};

using Nodes = std::vector<Canvas::Node>;

// Adds the layers of `network`, fed by `sources`. Returns the nodes that its output comes from.
absl::StatusOr<Nodes> DrawLayers(const Network& network, const std::string& name,
                                 const Nodes& sources, const GraphOptions& options, Canvas& canvas);

// Adds a node that is fed by `sources`.
Canvas::Node AddFed(NodeStyle style, const std::vector<std::string>& lines, const Nodes& sources,
                    Canvas& canvas);

// Returns DOT for one model, from Model::definition() or from layer dicts alone. It needs no
// weights.
absl::StatusOr<std::string> ModelDot(const ModelDefinition& model,
                                     const GraphOptions& options = {});

}  // namespace cleave
