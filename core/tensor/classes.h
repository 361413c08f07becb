// Turns scores into predicted classes.
#pragma once

#include "core/tensor/tensor.h"

namespace cleave {

// The [N] class indices that [N, 1] or [N, K] scores predict. A binary score of `threshold` or more
// is positive.
inline constexpr double kUsualThreshold = 0.5;
at::Tensor PredictedClasses(const at::Tensor& scores, double threshold = kUsualThreshold);

}  // namespace cleave
