#include "core/nn/network.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/strip.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/forms.h"
#include "core/nn/initializers.h"
#include "core/nn/layers/containers.h"
#include "core/nn/usage.h"
#include "core/tensor/dtype.h"

namespace cleave {
namespace {

absl::StatusOr<LayerKind> ReadKind(const Json& dict, Fields& args) {
  const char* const key = dict.contains("op") ? "op" : "layer";
  if (args.Has(key) && args.Optional(key).is_string()) {
    if (auto kind = FindLayerKind(args.Optional(key).get<std::string>())) return *std::move(kind);
  }
  std::vector<std::string> names;
  for (const LayerFamily& family : LayerFamilies()) {
    for (const LayerKind& kind : family.kinds) names.push_back(kind.name);
  }
  args.ChoiceIndex(key, names, std::nullopt);
  return args.status();
}

absl::Status CheckTakes(const LayerKind& kind, const Spec& input) {
  const Takes& takes = kind.takes;
  if (takes.form == Takes::Form::kAnything) return absl::OkStatus();
  if (!input.items.empty()) {
    return Invalid(kind.name, " takes one tensor, but what comes before it gives ", SpecText(input),
                   ". Pick one first, with {op: Index, index: 0}.");
  }
  if (input.rank() >= takes.min_rank && input.rank() <= takes.max_rank &&
      (!takes.batch_first || input.shape[0] == kBatch)) {
    return absl::OkStatus();
  }
  return Invalid(kind.name, " takes ", takes.text, ", but what comes before it gives ",
                 SpecText(input), ", where N is the batch. Give the party's columns a `shape`, or ",
                 "add Unflatten, Flatten or Transpose.");
}

// In PyTorch each layer can set these arguments. Here they are set for the whole model.
void CheckPlacement(Fields& args, c10::ScalarType dtype) {
  args.Ignore({"inplace", "device"});
  if (!args.Has("dtype")) return;
  if (absl::StripPrefix(args.Text("dtype"), "torch.") != DtypeName(dtype)) {
    args.Fail("dtype", absl::StrCat("the model's weights are all ", DtypeName(dtype),
                                    ". Leave dtype out, and choose with train.precision."));
  }
}

absl::StatusOr<Layer> PlanKind(const Json& dict, Site site, const std::string& place) {
  Fields args(dict, place);
  ABSL_ASSIGN_OR_RETURN(const LayerKind kind, ReadKind(dict, args));
  if (site.input.shape.empty() && site.input.items.empty()) return Layer{.kind = kind.name};
  ABSL_RETURN_IF_ERROR(At(place, CheckTakes(kind, site.input)));
  const bool casts = kind.takes.form == Takes::Form::kFloats && site.input.dtype != site.dtype;
  if (casts) site.input.dtype = site.dtype;
  site.dims = kind.dims;
  site.frozen |= !args.Bool("trainable", true);

  Layer layer = kind.make(args, site);
  layer.kind = kind.name;
  layer.arguments = Settled(args);
  layer.casts = casts;
  CheckPlacement(args, site.dtype);
  ReadInitializers(args, layer.variables);
  ABSL_RETURN_IF_ERROR(args.Finish());
  for (VariableSpec& variable : layer.variables) {
    if (site.frozen && variable.role == VariableSpec::Role::kParameter) {
      variable.role = VariableSpec::Role::kFrozen;
    }
  }
  return layer;
}

absl::Status CheckSize(const Layer& layer) {
  double weights = 0;
  for (const VariableSpec& variable : layer.variables) weights += KnownElements(variable.shape);
  const bool heavy = weights > static_cast<double>(CurrentLimits().parameters);
  if (!heavy && RowElements(layer.output) <= static_cast<double>(CurrentLimits().activations)) {
    return absl::OkStatus();
  }
  return OverLimit(layer.place, ": it has more than ",
                   heavy ? LimitText(&Limits::parameters, "weights")
                         : LimitText(&Limits::activations, "values a row"),
                   ". Make it narrower.");
}

absl::Status CheckInput(const Spec& input) {
  if (!input.names.empty() && input.names.size() != input.items.size()) {
    return Invalid("the input needs a name for each of its items, or none.");
  }
  for (const Spec& item : input.items) ABSL_RETURN_IF_ERROR(CheckInput(item));
  const auto valid = [](int64_t size) { return size != 0 && size >= kSteps; };
  if (!input.items.empty() ||
      (std::ranges::all_of(input.shape, valid) && std::ranges::count(input.shape, kBatch) == 1 &&
       std::ranges::count(input.shape, kSteps) <= 1 && RowElements(input) <= kMaxElements)) {
    return absl::OkStatus();
  }
  return Invalid("the input ", SpecText(input), " needs one batch axis (kBatch), at most one of ",
                 "steps (kSteps), and from 1 to ", WithCommas(kMaxElements), " values a row.");
}

Ending EndingOf(const Layer& layer) {
  if (layer.join == "mean" || layer.join == "concat") {
    const Ending first = EndingOf(layer.children[0]);
    const auto alike = [&](const Layer& branch) { return EndingOf(branch).kind() == first.kind(); };
    if (std::ranges::all_of(layer.children | std::views::drop(1), alike)) return first;
  }
  if (layer.kind != kChainKind) {
    return {layer.keeps_range || layer.training_only ? nullptr : &layer, layer.training_only};
  }
  Ending ending;
  for (const Layer& child : std::views::reverse(layer.children)) {
    const Ending own = EndingOf(child);
    ending = {own.layer, ending.dropout_follows || own.dropout_follows};
    if (ending.layer != nullptr) break;
  }
  return ending;
}

double WidestRowOf(const Layer& layer) {
  double widest = std::max({RowElements(layer.input), RowElements(layer.output), layer.scratch});
  for (const Layer& child : layer.children) widest = std::max(widest, WidestRowOf(child));
  return widest;
}

}  // namespace

absl::StatusOr<Layer> PlanLayer(const Json& definition, const Site& site,
                                const std::string& place) {
  ABSL_ASSIGN_OR_RETURN(const Json plain, PlainDict(definition, "layer", "torch.nn", place));
  const std::optional<std::vector<NetworkEntry>> entries = NetworkEntries(plain, place);
  ABSL_ASSIGN_OR_RETURN(Layer layer,
                        entries ? PlanChain(*entries, site) : PlanKind(plain, site, place));
  layer.place = place;
  layer.input = site.input;
  layer.dtype = site.dtype;
  ABSL_RETURN_IF_ERROR(CheckSize(layer));
  return layer;
}

absl::StatusOr<Network> Network::Plan(const Json& layers, Spec input, const std::string& place,
                                      c10::ScalarType dtype) {
  if (!layers.is_structured()) {
    return Invalid(place, ": expected a list of layers, as in [{layer: Linear, out_features: 8}], ",
                   "but found ", Described(layers), ".");
  }
  ABSL_RETURN_IF_ERROR(At(place, CheckInput(input)));
  for (Spec* leaf : Leaves(input)) {
    if (c10::isFloatingType(leaf->dtype)) leaf->dtype = dtype;
  }
  ABSL_ASSIGN_OR_RETURN(Layer root, PlanLayer(layers, {std::move(input), dtype}, place));
  return Network(std::move(root));
}

Ending Network::ending() const { return EndingOf(root_); }

double Network::WidestRow() const { return WidestRowOf(root_); }

}  // namespace cleave
