// A forward pass that can go backward once. Several can be alive at once, and each stays valid
// after an update, with the weights that it ran with.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"

#include "core/tensor/value.h"

namespace cleave {

// The gradients that a model's passes have accumulated since its last update.
struct GradientSums {
  void Add(size_t variable, at::Tensor gradient);
  // Computes and adds the postponed gradients.
  void Complete();

  // In the order of the model's variables. Undefined where there is none.
  std::vector<at::Tensor> by_variable;
  // The gradient scaler's factor, if the model has a scaler. The sums themselves are not scaled.
  std::optional<double> scale;
  bool overflowed = false;
  // Gradients that are yet to be computed, each with the index of its variable.
  std::vector<std::pair<size_t, std::function<at::Tensor()>>> postponed;
};

class Pass {
 public:
  // Does the work of Backward, for a gradient that has the output's layout.
  using GoBack = absl::AnyInvocable<absl::StatusOr<Value>(const Value& gradient)>;

  Pass(Value output, GoBack go_back) : output_(std::move(output)), go_back_(std::move(go_back)) {}

  // A pass whose backward runs autograd from `output` to the tensors of `input` and `variables`
  // that require gradients. The variables' gradients are added to `sums`.
  static Pass Recorded(Value input, std::vector<at::Tensor> variables, Value output,
                       std::shared_ptr<GradientSums> sums);

  // Sequences are padded with zeros to the length of the longest.
  const Value& output() const { return output_; }

  // `gradient` is laid out as output() is; an undefined tensor stands for zeros. Adds the weights'
  // gradients to those that the next Model::Update applies. Returns the input's gradient, laid out
  // as the input was, if Forward was asked for it. Integer inputs get an undefined one.
  // INVALID_ARGUMENT: the layout differs. FAILED_PRECONDITION: it has gone backward already.
  absl::StatusOr<Value> Backward(const Value& gradient) &&;

 private:
  Value output_;
  GoBack go_back_;
};

}  // namespace cleave
