#include "core/graph/network_graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/graph/trace.h"

namespace cleave {
namespace {

bool SameLayer(const Layer& a, const Layer& b) {
  return a.kind == b.kind && a.arguments == b.arguments && a.input == b.input &&
         a.output == b.output && std::ranges::equal(a.children, b.children, SameLayer);
}

struct Repeat {
  size_t length = 1;
  size_t times = 1;
};

// The block at the start of `layers` whose repeats cover the most of them.
Repeat LongestRepeat(std::span<const Layer> layers) {
  constexpr size_t kLongestBlock = 16;
  Repeat best;
  for (size_t length = 1; length <= std::min(kLongestBlock, layers.size() / 2); ++length) {
    size_t end = length;
    while (end < layers.size() && SameLayer(layers[end], layers[end - length])) ++end;
    const size_t times = end / length;
    if (times > 1 && times * length > best.times * best.length) best = {length, times};
  }
  return best;
}

std::string ParametersLine(int64_t count) {
  if (count == kUnknown) return "? parameters";
  return count == 0 ? "" : Counted(count, "parameter");
}

class LayerDrawer {
 public:
  LayerDrawer(const GraphOptions& options, Canvas& canvas) : options_(options), canvas_(canvas) {}

  // `depth` is 0 for the network itself.
  absl::StatusOr<Nodes> Draw(const Layer& layer, const std::string& name, int64_t depth,
                             const Nodes& sources) {
    const bool leaf = layer.children.empty() && layer.kind != kChainKind;
    const bool opens = leaf ? Traces(layer, depth) : depth < options_.depth;
    if (!opens) return Nodes{Closed(layer, name, sources)};
    if (leaf) return DrawCalls(layer, name, sources);

    const bool boxed = options_.expand_nested && depth > 0 && !layer.children.empty();
    if (boxed) canvas_.OpenBox(BoxStyle::kNested, {layer.kind, name});
    ABSL_ASSIGN_OR_RETURN(Nodes ends, layer.join.empty()
                                          ? DrawChain(layer.children, name, depth + 1, sources)
                                          : DrawBranches(layer, name, depth, sources));
    if (boxed) canvas_.CloseBox();
    return ends;
  }

 private:
  static std::string Within(const std::string& parent, const Layer& child) {
    return absl::StrCat(parent, parent.empty() ? "" : ".", child.name);
  }

  bool Traces(const Layer& layer, int64_t depth) const {
    if (!layer.determined() || HasUnknown(layer.input)) return false;
    return layer.modules.empty() ? options_.show_functions : depth < options_.depth;
  }

  // Adds a node and, if tensors are shown, another for its output.
  Canvas::Node Step(NodeStyle style, std::vector<std::string> lines, const Spec& output,
                    const Nodes& sources) {
    if (!options_.show_tensors) lines.insert(lines.begin() + 1, options_.ShapeLine(output));
    const Canvas::Node node = AddFed(style, lines, sources, canvas_);
    if (!options_.show_tensors) return node;
    return AddFed(NodeStyle::kTensor, {"tensor", options_.ShapeLine(output)}, {node}, canvas_);
  }

  Canvas::Node Closed(const Layer& layer, const std::string& name, const Nodes& sources) {
    if (layer.training_only && options_.mode == Mode::kEval) {
      return Step(NodeStyle::kIdle, {layer.kind, "off in eval mode"}, layer.output, sources);
    }
    const int64_t count = layer.Parameters();
    if (count == 0) return Step(NodeStyle::kPlain, {layer.kind}, layer.output, sources);
    const bool trains = std::ranges::count(layer.variables, VariableSpec::Role::kParameter,
                                           &VariableSpec::role) > 0;
    return Step(NodeStyle::kWeighted,
                {layer.kind, absl::StrCat(name, name.empty() ? "" : ": ", ParametersLine(count),
                                          trains || !layer.determined() ? "" : ", frozen")},
                layer.output, sources);
  }

  absl::StatusOr<Nodes> DrawChain(std::span<const Layer> layers, const std::string& name,
                                  int64_t depth, Nodes ends) {
    while (!layers.empty()) {
      const Repeat repeat = options_.roll ? LongestRepeat(layers) : Repeat();
      if (repeat.times > 1) {
        canvas_.OpenBox(BoxStyle::kNested,
                        {absl::StrCat("× ", repeat.times), "each with its own weights"});
      }
      for (const Layer& layer : layers.first(repeat.length)) {
        ABSL_ASSIGN_OR_RETURN(ends, Draw(layer, Within(name, layer), depth, ends));
      }
      if (repeat.times > 1) canvas_.CloseBox();
      layers = layers.subspan(repeat.length * repeat.times);
    }
    return ends;
  }

  absl::StatusOr<Nodes> DrawBranches(const Layer& layer, const std::string& name, int64_t depth,
                                     const Nodes& sources) {
    Nodes ends;
    for (const Layer& branch : layer.children) {
      // A branch's list is part of the layer, and not a level of its own.
      const bool list = branch.kind == kChainKind;
      const bool boxed = options_.expand_nested && list && !branch.children.empty();
      if (boxed) canvas_.OpenBox(BoxStyle::kNested, {branch.name});
      ABSL_ASSIGN_OR_RETURN(
          const Nodes own,
          list ? DrawChain(branch.children, Within(name, branch), depth + 1, sources)
               : Draw(branch, Within(name, branch), depth + 1, sources));
      if (boxed) canvas_.CloseBox();
      ends.insert(ends.end(), own.begin(), own.end());
    }
    return Nodes{Step(NodeStyle::kFunction, {layer.join}, layer.output, ends)};
  }

  // The label of a call: its function, or else the class of the module that made the call, then the
  // layer's variables that it reads, as in "fc1: 80 parameters".
  std::vector<std::string> CallLines(const Layer& layer, const TracedCall& call) const {
    std::string heading = call.function;
    std::set<std::string> parts;
    double count = 0;
    for (const size_t i : call.variables) {
      const VariableSpec& variable = layer.variables[i];
      const std::string part = variable.name.substr(0, variable.name.rfind('.'));
      if (!options_.show_functions && layer.modules.contains(part))
        heading = layer.modules.at(part);
      parts.insert(part);
      if (variable.role != VariableSpec::Role::kBuffer) count += KnownElements(variable.shape);
    }
    return {heading,
            absl::StrCat(Listed(std::vector(parts.begin(), parts.end()), 3), count == 0 ? "" : ": ",
                         ParametersLine(static_cast<int64_t>(count)))};
  }

  absl::StatusOr<Nodes> DrawCalls(const Layer& layer, const std::string& name,
                                  const Nodes& sources) {
    ABSL_ASSIGN_OR_RETURN(const Trace trace, TraceLayer(layer, options_.mode));
    const auto shown = [&](const TracedCall& call) {
      return options_.show_functions || !call.variables.empty();
    };
    if (std::ranges::none_of(trace.calls, shown)) return Nodes{Closed(layer, name, sources)};

    std::map<int64_t, Nodes> ends = {{kLayerInput, sources}};
    const auto ends_of = [&](const std::set<int64_t>& calls) {
      std::set<Canvas::Node> nodes;
      for (const int64_t call : calls) nodes.insert(ends[call].begin(), ends[call].end());
      return Nodes(nodes.begin(), nodes.end());
    };
    canvas_.OpenBox(BoxStyle::kNested, {layer.kind, name});
    for (int64_t i = 0; i < std::ssize(trace.calls); ++i) {
      const TracedCall& call = trace.calls[i];
      ends[i] = ends_of(call.sources);
      if (!shown(call)) continue;
      ends[i] = {Step(call.variables.empty() ? NodeStyle::kFunction : NodeStyle::kWeighted,
                      CallLines(layer, call), call.output, ends[i])};
    }
    canvas_.CloseBox();
    return ends_of(trace.results);
  }

  const GraphOptions& options_;
  Canvas& canvas_;
};

}  // namespace

Canvas::Node AddFed(NodeStyle style, const std::vector<std::string>& lines, const Nodes& sources,
                    Canvas& canvas) {
  const Canvas::Node node = canvas.Add(style, lines);
  for (const Canvas::Node source : sources) canvas.Connect(source, node);
  return node;
}

absl::StatusOr<Nodes> DrawLayers(const Network& network, const std::string& name,
                                 const Nodes& sources, const GraphOptions& options,
                                 Canvas& canvas) {
  return LayerDrawer(options, canvas).Draw(network.root(), name, 0, sources);
}

absl::StatusOr<std::string> ModelDot(const ModelDefinition& model, const GraphOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Network network, model.Plan());
  Canvas canvas("", options.direction);
  const Canvas::Node input =
      canvas.Add(NodeStyle::kData, {"input", options.ShapeLine(network.input())});
  ABSL_ASSIGN_OR_RETURN(const Nodes ends, DrawLayers(network, "", {input}, options, canvas));
  AddFed(NodeStyle::kData, {"output", options.ShapeLine(network.output())}, ends, canvas);
  return canvas.Dot();
}

}  // namespace cleave
