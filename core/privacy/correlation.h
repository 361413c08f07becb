#pragma once
#include "core/settings/task.h"
#include "core/tensor/tensor.h"

namespace cleave {

// The gradient, for an [N, width] `cut`, of the logarithm of its distance correlation with the [N]
// `labels` (Sun et al., arXiv 2203.01451). A batch of over 512 rows is taken in equal pieces, and
// this is their mean. Float32, on the CPU.
at::Tensor CorrelationGradient(Task task, const at::Tensor& cut, const at::Tensor& labels);

}  // namespace cleave
