// Random tensors, each from an explicit key. They are drawn on the CPU, so a key gives the same
// values on every device, and a new tensor is then put on CurrentDevice().
// INVALID_ARGUMENT: a parameter is out of range or does not broadcast, or the dtype does not suit.
#pragma once

#include <concepts>
#include <cstdint>

#include "ATen/ops/scalar_tensor.h"
#include "absl/status/statusor.h"

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// A number, or a tensor that broadcasts to the shape that is drawn.
struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor)
  Parameter(double number) : values(at::scalar_tensor(number, at::kDouble)) {}
  Parameter(std::integral auto number) : values(at::scalar_tensor(number, at::kLong)) {}
  Parameter(const at::Tensor& tensor) : values(tensor.detach().cpu()) {}
  // NOLINTEND(google-explicit-constructor)

  at::Tensor values;
};

// From `low` up to, but never at, `high`, unless they are equal.
absl::StatusOr<at::Tensor> Uniform(const Key& key, at::IntArrayRef shape, const Parameter& low = 0,
                                   const Parameter& high = 1, c10::ScalarType dtype = at::kFloat);

// Whole numbers from `low` to `high` - 1.
absl::StatusOr<at::Tensor> RandInt(const Key& key, at::IntArrayRef shape, const Parameter& low,
                                   const Parameter& high, c10::ScalarType dtype = at::kInt);

absl::StatusOr<at::Tensor> Normal(const Key& key, at::IntArrayRef shape, const Parameter& mean = 0,
                                  const Parameter& deviation = 1,
                                  c10::ScalarType dtype = at::kFloat);

// Normal, truncated to two standard deviations around the mean, even after rounding to `dtype`.
absl::StatusOr<at::Tensor> TruncatedNormal(const Key& key, at::IntArrayRef shape,
                                           const Parameter& mean = 0,
                                           const Parameter& deviation = 1,
                                           c10::ScalarType dtype = at::kFloat);

// The gamma distribution with a scale of 1.
absl::StatusOr<at::Tensor> Gamma(const Key& key, at::IntArrayRef shape, const Parameter& alpha,
                                 c10::ScalarType dtype = at::kFloat);

absl::StatusOr<at::Tensor> Beta(const Key& key, at::IntArrayRef shape, const Parameter& alpha,
                                const Parameter& beta, c10::ScalarType dtype = at::kFloat);

absl::StatusOr<at::Tensor> Binomial(const Key& key, at::IntArrayRef shape, const Parameter& counts,
                                    const Parameter& probabilities,
                                    c10::ScalarType dtype = at::kFloat);

// [..., samples] classes, drawn with replacement from the softmax of the [..., K] `logits`.
absl::StatusOr<at::Tensor> Categorical(const Key& key, const at::Tensor& logits, int64_t samples,
                                       c10::ScalarType dtype = at::kInt);

// `x` in a random order along `axis`. Each index of the axes before it gets an order of its own.
absl::StatusOr<at::Tensor> Shuffle(const Key& key, const at::Tensor& x, int64_t axis = 0);

// Standard normals in float64, on the CPU: a row of `width` from each of `keys`.
at::Tensor NormalRows(std::span<const Key> keys, int64_t width);

// A bool tensor in which each element is false with probability `rate`.
at::Tensor KeepMask(const Key& key, at::IntArrayRef shape, double rate, c10::Device device);

// KeepMask(...).narrow(`axis`, `first`, `count`) on the CPU, without drawing the rest.
at::Tensor KeepMaskSlice(const Key& key, at::IntArrayRef shape, double rate, int64_t axis,
                         int64_t first, int64_t count);

// Dropout by the result of one of those two, with that `rate`.
at::Tensor DropByMask(const at::Tensor& x, const at::Tensor& mask, double rate);

// `x` with each element zeroed with probability `rate`, and the rest divided by 1 - `rate`. The
// mask is shared along any axis of size 1 in `noise_shape`. There, kUnknown stands for x's size.
absl::StatusOr<at::Tensor> Dropout(const Key& key, const at::Tensor& x, double rate,
                                   at::IntArrayRef noise_shape = {});

}  // namespace cleave
