#pragma once

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// A batch's [N, width] `errors`, plus Gaussian noise that has `scale` times their own spread in
// every direction. So it lies where the classes differ, as Li et al. find best (arXiv 2102.08504),
// and it needs no labels. `key` is folded with the errors. Float32, on the CPU.
at::Tensor WithGradientNoise(const at::Tensor& errors, double scale, const Key& key);

}  // namespace cleave
