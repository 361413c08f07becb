// A chain of layers, planned from a list of layer dicts. It holds no tensors.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/nn/layer.h"

namespace cleave {

class Network {
 public:
  // `input` has the batch first, as kUnknown. `place` starts every error.
  // INVALID_ARGUMENT: an unknown layer or key, sizes that do not chain, or too many weights.
  static absl::StatusOr<Network> Plan(const Json& dicts, Shape input, std::string_view place);

  // `variables` are in the order of variables(). `key` is null in eval mode.
  at::Tensor Forward(at::Tensor x, std::span<const at::Tensor> variables, const Key* key) const;

  const Json& dicts() const { return dicts_; }
  const Shape& input() const { return input_; }
  const Shape& output() const { return layers_.empty() ? input_ : layers_.back().output; }

  // Under the names that nn.Sequential gives them: "0.weight".
  const std::vector<VariableSpec>& variables() const { return variables_; }

  // The name of the last layer, such as "Sigmoid"; empty if there is none.
  const std::string& last_layer() const { return last_layer_; }

  // The most values that the input or any layer has for one row.
  double WidestRow() const;

 private:
  Network() = default;

  Json dicts_;
  Shape input_;
  std::vector<Layer> layers_;
  std::vector<VariableSpec> variables_;
  std::string last_layer_;
};

}  // namespace cleave
