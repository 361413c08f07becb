// A Layer is a plan: its output's shape, the variables that it needs, and a pure forward function.
// Making one allocates no tensor, so a network can be checked and sized before it is built. Model
// owns the variables' values. A network is a layer too, with other layers as its children.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/base/key.h"
#include "core/tensor/value.h"

namespace cleave {

// Gives values on the CPU, of any dtype.
using Initializer = std::function<absl::StatusOr<at::Tensor>(const Key&, const Shape&)>;

struct VariableSpec {
  enum class Role : uint8_t {
    kParameter,
    // A parameter under `trainable: false`.
    kFrozen,
    // The layer itself updates it, in place.
    kBuffer,
  };

  // PyTorch's name, relative to the layer that lists the variable: "weight", "2.weight".
  std::string name;
  Shape shape;
  Initializer initialize;
  Role role = Role::kParameter;
  // Whether it holds int64 values. Other variables have the model's dtype.
  bool whole = false;
  // Whether the layer's dict fixes its initial values, so that the dict's author knows them.
  bool fixed = false;
};

// State of a wrapped module that is not in its variables.
struct ExtraState {
  std::string name;
  std::function<std::string()> save;
  std::function<absl::Status(std::string_view)> load;
};

// The kind of a list of layers.
inline constexpr std::string_view kChainKind = "Sequential";

struct Layer;

// What one call of a layer receives besides its input.
struct LayerCall {
  const Layer& layer;
  // In the order of Layer::variables.
  std::span<const at::Tensor> variables;
  // This layer's own key in a training pass; null in eval mode.
  const Key* key = nullptr;

  bool training() const { return key != nullptr; }

  // The variable with this name; undefined if the layer has none.
  at::Tensor operator[](std::string_view name) const;
};

// INVALID_ARGUMENT: the input's values do not suit the layer. The message never quotes them.
using LayerFunction = std::function<absl::StatusOr<Value>(const Value&, const LayerCall&)>;
using TensorFunction =
    std::function<absl::StatusOr<at::Tensor>(const at::Tensor&, const LayerCall&)>;

// The gradient of a layer's input `x`, given its output `y` and the `gradient` of `y`.
using Derivative = std::function<absl::StatusOr<at::Tensor>(
    const at::Tensor& gradient, const at::Tensor& x, const at::Tensor& y, const LayerCall&)>;

// For a layer that takes one tensor and gives one.
LayerFunction OnTensor(TensorFunction function);

// How a layer keeps padding out of its results.
enum class Padding : uint8_t {
  // The layer is called once for each length, on the rows of that length without their padding.
  kRemoved,
  // The layer treats each step independently, or takes the lengths into account itself.
  kHandled,
};

// The layer's factory fills the first group of members. The planner fills the rest, from `kind` on.
struct Layer {
  // Has neither a shape nor items if it cannot be inferred until the input's sizes are known.
  Spec output;
  LayerFunction forward;
  Padding padding = Padding::kRemoved;
  // Includes the variables of its children, in their order.
  std::vector<VariableSpec> variables;
  std::vector<ExtraState> extra_state;
  std::vector<Layer> children;
  // How the outputs of children that run side by side are joined. Empty if they run in a chain.
  std::string join;
  // The shortest sequence that it can take.
  int64_t min_steps = 1;
  // The number of intermediate values for one row, if that is more than the output has.
  double scratch = 0;
  // Whether it only moves, picks or averages values, so that probabilities stay probabilities.
  bool keeps_range = false;
  // Whether its input also reaches its output around its weight matrices, as in a residual block.
  bool passes_input = false;
  // Whether it does nothing in eval mode.
  bool training_only = false;
  // Optional, for a layer without variables that keeps its input's shape. It lets a DenseChain hold
  // the layer.
  Derivative derivative;
  // For a wrapped torch::nn::Module: the class of each module in it by name, with its own at "".
  std::map<std::string, std::string> modules;

  // "Linear".
  std::string kind;
  // Its name within its parent: "0", "shortcut".
  std::string name;
  // Its location in the job, for error messages: "top[2]".
  std::string place;
  // Its arguments, with those that were inferred or left at their defaults.
  Json arguments;
  Spec input;
  // The dtype of the model's weights, and whether the layer's input is first converted to it.
  c10::ScalarType dtype = c10::kFloat;
  bool casts = false;

  // `key` is null in eval mode.
  absl::StatusOr<Value> Run(Value x, std::span<const at::Tensor> values, const Key* key) const;

  bool determined() const { return !output.shape.empty() || !output.items.empty(); }

  // The number of weights, without buffers. kUnknown until every size is known.
  int64_t Parameters() const;
};

}  // namespace cleave
