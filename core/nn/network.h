// A network, planned from layer dicts in any of the forms of forms.h. It holds no tensors, so it
// gives shapes, dtypes and sizes without data.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/nn/registry.h"

namespace cleave {

// What decides the range of a network's outputs.
struct Ending {
  // The last layer that does more than move, pick or average values, or drop them out. Where
  // branches are averaged or concatenated, it is the first's if all end alike. Null if there is
  // none.
  const Layer* layer = nullptr;
  bool dropout_follows = false;

  std::string_view kind() const { return layer == nullptr ? "" : std::string_view(layer->kind); }
};

class Network {
 public:
  // Each tensor of `input` has a kBatch, and floating-point ones are taken in `dtype`, which is
  // that of the weights. `place` starts every error.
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

  // The most values that the input or any layer has for one row.
  double WidestRow() const;

 private:
  explicit Network(Layer root) : root_(std::move(root)) {}

  Layer root_;
};

// Plans one layer's dict or a nested network. For the factories of layers that hold others.
absl::StatusOr<Layer> PlanLayer(const Json& definition, const Site& site, const std::string& place);

}  // namespace cleave
