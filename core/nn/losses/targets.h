// Converts labels to the target that a loss compares a model's output with.
#pragma once

#include "core/nn/losses/loss.h"

namespace cleave {

// Nothing is ever broadcast: [N, 1] outputs against [N] labels would give N × N losses without an
// error. INVALID_ARGUMENT: the labels' shape or values, or the loss's weights, do not suit.
absl::StatusOr<at::Tensor> TargetFor(const Loss& loss, const at::Tensor& output,
                                     const at::Tensor& labels);

}  // namespace cleave
