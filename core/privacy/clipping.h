#pragma once

// Clips each row of [N, width] activations, and adds Gaussian noise.

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// Scales each row whose L2 norm is above `clip` down to that norm.
at::Tensor ClipRows(const at::Tensor& rows, double clip);

// The gradient of `rows`, given the `gradient` of the output of ClipRows.
at::Tensor ClipRowsBackward(const at::Tensor& rows, double clip, const at::Tensor& gradient);

// `key` folded with `values`, so that the same noise is never added to two different tensors.
Key KeyedBy(const Key& key, const at::Tensor& values);

// Adds Gaussian noise with a standard deviation of `deviation`. `keys` holds either one key for all
// rows, or one for each row. The result is float32, on the CPU.
at::Tensor AddNoise(const at::Tensor& rows, double deviation, std::span<const Key> keys);

}  // namespace cleave
