// Random tensors, each from an explicit key.
#pragma once

#include "core/random/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// float32 values from `low` up to `high`.
at::Tensor Uniform(const Key& key, at::IntArrayRef shape, double low, double high);

// `x` with each element zeroed with probability `rate`, and the rest divided by 1 - `rate`.
at::Tensor Dropout(const Key& key, const at::Tensor& x, double rate);

}  // namespace cleave
