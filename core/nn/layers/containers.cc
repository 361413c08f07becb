#include "core/nn/layers/containers.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/nn/layers/arguments.h"
#include "core/nn/layers/families.h"
#include "core/nn/merge.h"
#include "core/nn/network.h"

namespace cleave {
namespace {

void Adopt(Layer child, std::string name, Layer& parent) {
  for (VariableSpec variable : child.variables) {
    variable.name = absl::StrCat(name, ".", variable.name);
    parent.variables.push_back(std::move(variable));
  }
  for (ExtraState state : child.extra_state) {
    state.name = absl::StrCat(name, ".", state.name);
    parent.extra_state.push_back(std::move(state));
  }
  child.name = std::move(name);
  parent.children.push_back(std::move(child));
}

// Runs a container's children in their order, each with its own variables and key.
class Children {
 public:
  explicit Children(const LayerCall& call) : call_(call), variables_(call.variables) {}

  bool done() const { return next_ == std::ssize(call_.layer.children); }

  absl::StatusOr<Value> RunNext(Value x) {
    std::optional<Key> key;
    if (call_.training()) key = call_.key->Fold(next_);
    const Layer& child = call_.layer.children[next_++];
    const std::span<const at::Tensor> own = variables_.first(child.variables.size());
    variables_ = variables_.subspan(own.size());
    return child.Run(std::move(x), own, key ? &*key : nullptr);
  }

 private:
  const LayerCall& call_;
  std::span<const at::Tensor> variables_;
  int64_t next_ = 0;
};

absl::StatusOr<Value> RunChain(const Value& input, const LayerCall& call) {
  Value x = input;
  for (Children children(call); !children.done();) {
    ABSL_ASSIGN_OR_RETURN(x, children.RunNext(std::move(x)));
  }
  return x;
}

absl::StatusOr<Value> RunBranches(const Value& x, const LayerCall& call) {
  Value outputs = {.names = call.layer.output.names};
  for (Children children(call); !children.done();) {
    ABSL_ASSIGN_OR_RETURN(outputs.items.emplace_back(), children.RunNext(x));
  }
  return outputs;
}

// A network that a key of `args` holds. After a mistake, an empty one.
Layer PlanInner(Fields& args, const Json& definition, const Site& site, const std::string& place) {
  absl::StatusOr<Layer> layer =
      PlanLayer(definition.is_null() ? Json::array() : definition, site, place);
  args.Fail(layer.status());
  return layer.ok() ? *std::move(layer) : Layer{site.input};
}

// Merges `next` into `merged`. False if they do not fit each other.
bool MergeSpecs(MergeKind kind, int64_t axis, const Spec& next, Spec& merged) {
  if (!next.items.empty() || next.rank() != merged.rank() || next.dtype != merged.dtype)
    return false;
  for (int64_t i = 0; i < next.rank(); ++i) {
    int64_t& size = merged.shape[i];
    const int64_t other = next.shape[i];
    if (kind == MergeKind::kConcat && i == axis && size >= kUnknown && other >= kUnknown) {
      size = IsKnown(size) && IsKnown(other) ? size + other : kUnknown;
    } else if (size == kUnknown && IsKnown(other)) {
      size = other;
    } else if (size != other && (other != kUnknown || !IsKnown(size))) {
      return false;
    }
  }
  return true;
}

// Makes `layer` merge the outputs of its children, of which it has at least one.
void JoinBranches(Fields& args, MergeKind kind, Layer& layer) {
  layer.join = MergeName(kind);
  layer.padding = Padding::kHandled;
  const Spec& first = layer.children[0].output;
  const bool determined = std::ranges::all_of(layer.children, &Layer::determined);
  if (!determined) return;
  layer.output = first;
  int64_t axis = 0;
  if (kind == MergeKind::kConcat && first.items.empty()) {
    axis = ReadInnerAxis(args, "dim", first.shape, 1);
    if (first.shape[axis] == kSteps) args.Fail("dim", "this is the axis of steps. Use dim: -1.");
  }
  for (const Layer& child : layer.children) {
    const bool fits = &child == layer.children.data()
                          ? first.items.empty()
                          : MergeSpecs(kind, axis, child.output, layer.output);
    if (fits) continue;
    args.Fail("",
              absl::StrCat(layer.join, " cannot join ", SpecText(first), " and ",
                           SpecText(child.output), ". End the branches with matching tensors."));
  }
  layer.forward = [=](const Value& x, const LayerCall& call) -> absl::StatusOr<Value> {
    ABSL_ASSIGN_OR_RETURN(const Value outputs, RunBranches(x, call));
    const at::Tensor& lengths = outputs.items[0].lengths;
    std::vector<at::Tensor> tensors;
    for (const Value& output : outputs.items) {
      if (lengths.defined() && !lengths.equal(output.lengths)) {
        return Invalid(call.layer.place, ": its branches give sequences of different lengths. ",
                       "Give their convolutions padding: same.");
      }
      tensors.push_back(output.tensor);
    }
    return Value{Merge(kind, tensors, axis), lengths};
  };
}

Layer MakeSequential(Fields& args, const Site& site) {
  const Json& layers = args.Required("layers", "[{layer: ReLU}]");
  const bool lone = layers.contains("layer") || layers.contains("op");
  return PlanInner(args, lone ? Json::array({layers}) : layers, site, args.Place("layers"));
}

Layer MakeResidual(Fields& args, const Site& site) {
  args.Required("layers", "[{layer: Linear, out_features: 16}]");
  Layer layer;
  for (const char* key : {"layers", "shortcut"}) {
    Adopt(PlanInner(args, args.Optional(key), site, args.Place(key)), key, layer);
  }
  JoinBranches(args, MergeKind::kSum, layer);
  return layer;
}

Layer MakeParallel(Fields& args, const Site& site) {
  const Json& branches = args.Required("branches", "[[{layer: ReLU}], [{layer: Tanh}]]");
  const std::string joins[] = {"concat", "sum", "mean", "tuple"};
  const size_t join = args.ChoiceIndex("merge", joins, "concat");
  args.Int("dim", {}, 1);
  if (!branches.is_structured() || branches.empty()) {
    args.Fail("branches", "expected a list of networks, or networks by name.");
    return {site.input};
  }

  Layer layer;
  Spec tuple;
  for (const auto& [name, branch] : branches.items()) {
    const std::string place = branches.is_array()
                                  ? Indexed(args.Place("branches"), layer.children.size())
                                  : args.Place("branches." + Printable(name));
    if (name.empty() || absl::StrContains(name, '.')) {
      args.Fail("branches", Quoted(name) + " cannot name a branch. Use text without a dot.");
    }
    Adopt(PlanInner(args, branch, site, place), "branches." + name, layer);
    tuple.items.push_back(layer.children.back().output);
    if (branches.is_object()) tuple.names.push_back(name);
  }
  if (joins[join] != "tuple") {
    JoinBranches(args, kMerges[join].kind, layer);
    return layer;
  }
  if (std::ranges::all_of(layer.children, &Layer::determined)) layer.output = tuple;
  layer.join = "tuple";
  layer.padding = Padding::kHandled;
  layer.forward = RunBranches;
  return layer;
}

}  // namespace

absl::StatusOr<Layer> PlanChain(std::span<const NetworkEntry> entries, Site site) {
  Layer chain = {
      .forward = RunChain, .padding = Padding::kHandled, .kind = std::string(kChainKind)};
  for (const NetworkEntry& entry : entries) {
    ABSL_ASSIGN_OR_RETURN(Layer child, PlanLayer(*entry.definition, site, entry.place));
    site.input = child.output;
    Adopt(std::move(child), absl::StrCat(chain.children.size()), chain);
  }
  chain.output = std::move(site.input);
  return chain;
}

std::vector<LayerKind> ContainerKinds() {
  return {
      {std::string(kChainKind), MakeSequential, kTakesAnything},
      {"Residual", MakeResidual},
      {"Parallel", MakeParallel, kTakesAnything},
  };
}

}  // namespace cleave
