// A network, planned from layer dicts in any of the forms of forms.h. It holds no tensors, so it
// gives shapes, dtypes and sizes without data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/nn/registry.h"

namespace cleave {

// The end of a network, which determines the range of its outputs.
struct Ending {
  // The last layer that does more than move, pick or average values, or drop them out. If branches
  // are averaged or concatenated and all end alike, this is the first branch's layer. Null if there
  // is no such layer.
  const Layer* layer = nullptr;
  bool dropout_follows = false;

  std::string_view kind() const { return layer == nullptr ? "" : std::string_view(layer->kind); }
};

class Network {
 public:
  // Each tensor of `input` must have a kBatch axis. Floating-point inputs are converted to `dtype`,
  // the dtype of the weights. `place` starts every error message.
  // INVALID_ARGUMENT: an unknown layer or key, sizes that do not chain, or too many weights.
  static absl::StatusOr<Network> Plan(const Json& layers, Spec input, const std::string& place,
                                      c10::ScalarType dtype = c10::kFloat);

  const Layer& root() const { return root_; }
  const Spec& input() const { return root_.input; }
  const Spec& output() const { return root_.output; }
  c10::ScalarType dtype() const { return root_.dtype; }

  // Under the names that nn.Sequential gives them: "0.weight".
  const std::vector<VariableSpec>& variables() const { return root_.variables; }

  Ending ending() const;

  // The largest number of values that one row has, in the input or at any layer.
  double WidestRow() const;

 private:
  explicit Network(Layer root) : root_(std::move(root)) {}

  Layer root_;
};

// Plans one layer's dict or a nested network. For the factories of layers that hold others.
absl::StatusOr<Layer> PlanLayer(const Json& definition, const Site& site, const std::string& place);

}  // namespace cleave
