// A layer is a plan: the shape that it gives, the variables that it needs, and a pure function of
// both. Making one allocates no tensor, so a network can be checked and sized before it exists.
// Model owns the variables' values.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/base/fields.h"
#include "core/random/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

struct VariableSpec {
  // PyTorch's name for it, such as "weight".
  std::string name;
  Shape shape;
  std::function<at::Tensor(const Key&, const Shape&)> initialize;
  // False for a buffer, which the layer itself updates in place.
  bool trainable = true;
};

// What one call of a layer sees beside its input.
struct LayerCall {
  // In the order of Layer::variables.
  std::span<const at::Tensor> variables;
  // This layer's own key in a training pass; null in eval mode.
  const Key* key = nullptr;

  bool training() const { return key != nullptr; }
};

struct Layer {
  // With the batch first, as kUnknown.
  Shape output;
  std::function<at::Tensor(const at::Tensor&, const LayerCall&)> forward;
  std::vector<VariableSpec> variables;
};

// Reads a layer's arguments, which are PyTorch's, and notes mistakes in `args`. `input` is the
// shape that the layer gets. Its last dimension is kUnknown while a table is yet to be read.
using LayerFactory = Layer (*)(Fields& args, const Shape& input);

// Reads `key`, a size that must equal `actual`, and which is inferred when left out.
int64_t InferredSize(Fields& args, std::string_view key, int64_t actual);

// An initializer that fills a variable with `value`.
std::function<at::Tensor(const Key&, const Shape&)> Filled(double value,
                                                           c10::ScalarType dtype = c10::kFloat);

}  // namespace cleave
