#pragma once

// Bounding each row of an [N, width] cut, and hiding it in Gaussian noise.

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// Each row that is longer than `clip` is shortened to that.
at::Tensor ClipRows(const at::Tensor& rows, double clip);

// The gradient of `rows`, given that of what ClipRows made of them.
at::Tensor ClipRowsBackward(const at::Tensor& rows, double clip, const at::Tensor& gradient);

// `key` folded with the values, so that no noise ever covers two different ones.
Key KeyedBy(const Key& key, const at::Tensor& values);

// Float32, on the CPU. With one key, that covers all rows, and otherwise each has its own.
at::Tensor AddNoise(const at::Tensor& rows, double deviation, std::span<const Key> keys);

}  // namespace cleave
