// Array operations and control flow, modelled on Keras's backends. None changes its arguments, and
// gradients flow through all but StopGradient. INVALID_ARGUMENT: an index or a shape is wrong.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "core/tensor/tensor.h"

namespace cleave {

using Tensors = std::vector<at::Tensor>;

// Zeros of `shape`, plus `values` at `indices`; repeats add up. `indices` is [..., k], and each of
// its rows picks one slice by the first k axes, so `values` is [..., shape[k], shape[k + 1]...].
absl::StatusOr<at::Tensor> Scatter(const at::Tensor& indices, const at::Tensor& values,
                                   at::IntArrayRef shape);

// `x` with the slices at `indices` replaced. If a slice is given twice, either update may win.
absl::StatusOr<at::Tensor> ScatterUpdate(const at::Tensor& x, const at::Tensor& indices,
                                         const at::Tensor& updates);

// The block of `shape` at `start`. A size of -1 runs to the end of its axis.
absl::StatusOr<at::Tensor> Slice(const at::Tensor& x, at::IntArrayRef start, at::IntArrayRef shape);

// `x` with the block at `start` replaced.
absl::StatusOr<at::Tensor> SliceUpdate(const at::Tensor& x, at::IntArrayRef start,
                                       const at::Tensor& updates);

absl::StatusOr<Tensors> Unstack(const at::Tensor& x, int64_t axis = 0);

inline at::Tensor StopGradient(const at::Tensor& x) { return x.detach(); }

// Calls only the branch that `condition`, a tensor of one value, selects.
template <typename Then, typename Else>
auto Cond(const at::Tensor& condition, const Then& then, const Else& otherwise) {
  return condition.is_nonzero() ? then() : otherwise();
}

// Replaces `state` with body(state) while condition(state), a tensor of one value, is true.
template <typename Condition, typename Body, typename State>
State WhileLoop(const Condition& condition, const Body& body, State state,
                std::optional<int64_t> maximum_iterations = {}) {
  for (int64_t i = 0; !maximum_iterations || i < *maximum_iterations; ++i) {
    if (!condition(state).is_nonzero()) break;
    state = body(std::move(state));
  }
  return state;
}

// Replaces `state` with body(i, state), for each i from `lower` up to `upper`.
template <typename Body, typename State>
State ForiLoop(int64_t lower, int64_t upper, const Body& body, State state) {
  for (int64_t i = lower; i < upper; ++i) state = body(i, std::move(state));
  return state;
}

// What stacking function(row) for each row of `elements` would give, in one batched call.
// `function` must not branch on a row's values.
absl::StatusOr<at::Tensor> VectorizedMap(const std::function<at::Tensor(const Tensors&)>& function,
                                         const Tensors& elements);

// The gradient of each of `leaves`, given the `gradients` of `outputs`. It is an undefined tensor
// for a leaf that does not require a gradient, or that no output depends on.
Tensors Differentiate(const Tensors& outputs, const Tensors& gradients, const Tensors& leaves);

struct WithGradient {
  Tensors outputs;
  // Maps the outputs' gradients to the inputs' gradients. An undefined tensor stands for zeros.
  std::function<Tensors(const Tensors&)> backward;
};

// Returns the outputs of `function`. Autograd differentiates them with the `backward` that
// `function` returns.
Tensors CustomGradient(const std::function<WithGradient(const Tensors&)>& function,
                       const Tensors& inputs);

}  // namespace cleave
