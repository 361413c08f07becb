#pragma once
#include "core/settings/task.h"
#include "core/tensor/tensor.h"

namespace cleave {

// The gradient of the log distance correlation between the [N, width] activations `cut` and the [N]
// `labels`, with respect to `cut` (Sun et al., arXiv 2203.01451). A batch of over 512 rows is split
// into equal pieces, whose log correlations are averaged. The result is float32, on the CPU.
at::Tensor CorrelationGradient(Task task, const at::Tensor& cut, const at::Tensor& labels);

}  // namespace cleave
