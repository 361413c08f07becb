#include "core/nn/network.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/nn/layers.h"

namespace cleave {
namespace {

struct LayerKind {
  std::string_view name;
  LayerFactory make;
};

constexpr LayerKind kLayerKinds[] = {
    {"Linear", MakeLinear},
    {"Dropout", MakeDropout},
    {"BatchNorm1d", MakeBatchNorm1d},
    {"ELU", MakeElu},
    {"GELU", MakeGelu},
    {"Identity", MakeIdentity},
    {"LeakyReLU", MakeLeakyRelu},
    {"LogSoftmax", MakeLogSoftmax},
    {"ReLU", MakeRelu},
    {"SELU", MakeSelu},
    {"Sigmoid", MakeSigmoid},
    {"SiLU", MakeSilu},
    {"Softmax", MakeSoftmax},
    {"Softplus", MakeSoftplus},
    {"Tanh", MakeTanh},
};

}  // namespace

absl::StatusOr<Network> Network::Plan(const Json& dicts, Shape input, std::string_view place) {
  if (!dicts.is_array()) {
    return Invalid(place, ": expected a list of layers, as in [{layer: Linear, out_features: 8}], ",
                   "but found ", Described(dicts), ".");
  }
  Network network;
  network.dicts_ = dicts;
  network.input_ = std::move(input);
  double weights = 0;
  for (const Json& dict : dicts) {
    const size_t index = network.layers_.size();
    Fields args(dict, Indexed(place, index));
    const LayerKind& kind = args.Choice("layer", kLayerKinds);
    ABSL_RETURN_IF_ERROR(args.status());
    Layer layer = kind.make(args, network.output());
    ABSL_RETURN_IF_ERROR(args.Finish());

    for (VariableSpec variable : layer.variables) {
      weights += KnownElements(variable.shape);
      variable.name = absl::StrCat(index, ".", variable.name);
      network.variables_.push_back(std::move(variable));
    }
    if (weights > kMaxElements) {
      return Invalid(args.Place(), ": with this layer, the network has more than the limit of ",
                     WithCommas(kMaxElements), " weights. Make its layers narrower.");
    }
    network.layers_.push_back(std::move(layer));
    network.last_layer_ = kind.name;
  }
  return network;
}

at::Tensor Network::Forward(at::Tensor x, std::span<const at::Tensor> variables,
                            const Key* key) const {
  int64_t index = 0;
  for (const Layer& layer : layers_) {
    std::optional<Key> own;
    if (key != nullptr) own = key->Fold(index++);
    x = layer.forward(x, {variables.first(layer.variables.size()), own ? &*own : nullptr});
    variables = variables.subspan(layer.variables.size());
  }
  return x;
}

double Network::WidestRow() const {
  double widest = KnownElements(input_);
  for (const Layer& layer : layers_) widest = std::max(widest, KnownElements(layer.output));
  return widest;
}

}  // namespace cleave
