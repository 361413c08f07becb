// The three usual losses with their gradients, for plain tensors and without autograd.
#pragma once

#include <optional>
#include <span>

namespace cleave {

// Returns one row's loss, and writes its gradient. Returns nothing if the function does not support
// this `label` or this width of `output`.
using DirectLoss = std::optional<float> (*)(std::span<const float> output, float label,
                                            std::span<float> gradient);

std::optional<float> DirectBceWithLogits(std::span<const float> output, float label,
                                         std::span<float> gradient);
std::optional<float> DirectCrossEntropy(std::span<const float> output, float label,
                                        std::span<float> gradient);
std::optional<float> DirectMse(std::span<const float> output, float label,
                               std::span<float> gradient);

}  // namespace cleave
