#pragma once

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// Adds Gaussian noise to a batch's [N, width] `gradients`. In every direction, the noise has
// `scale` times the gradients' own spread. It is therefore concentrated where the classes differ,
// which Li et al. find best (arXiv 2102.08504), and it needs no labels. `key` is folded with the
// gradients. The result is float32, on the CPU.
at::Tensor WithGradientNoise(const at::Tensor& gradients, double scale, const Key& key);

}  // namespace cleave
