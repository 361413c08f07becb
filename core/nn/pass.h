// A forward pass that can go backward once. Several can be alive at once, and each stays valid
// after an update, with the weights that it ran with.
#pragma once

#include <memory>
#include <optional>

#include "absl/status/statusor.h"

#include "core/tensor/value.h"

namespace cleave {

// What a model's passes have found since its last update.
struct GradientSums {
  NamedTensors by_parameter;
  // The scaler's, for a model that has one. The sums are not scaled.
  std::optional<double> scale;
  bool overflowed = false;
};

class Pass {
 public:
  Pass(Pass&&) = default;
  Pass& operator=(Pass&&) = default;

  // Padded sequences come as long as the longest, with zeros for padding.
  Value output() const;

  // `gradient` is laid out as output() is; an undefined tensor stands for zeros. Adds the weights'
  // gradients to those that the next Model::Update applies. Returns the input's gradient, laid out
  // as the input was, if Forward was asked for it. Integer inputs get an undefined one.
  // INVALID_ARGUMENT: the layout differs. FAILED_PRECONDITION: it has gone backward already.
  absl::StatusOr<Value> Backward(const Value& gradient) &&;

 private:
  friend class Model;

  Pass() = default;

  Value input_;
  Value output_;
  NamedTensors parameters_;
  std::shared_ptr<GradientSums> sums_;
};

}  // namespace cleave
