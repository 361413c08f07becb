#include "core/nn/losses/direct_losses.h"

#include <algorithm>
#include <cmath>

namespace cleave {

std::optional<float> DirectBceWithLogits(std::span<const float> output, float label,
                                         std::span<float> gradient) {
  if (output.size() != 1 || label != std::clamp(label, 0.0F, 1.0F)) return std::nullopt;
  const float x = output[0];
  const float odds = std::exp(-std::abs(x));
  gradient[0] = (x < 0 ? odds : 1) / (1 + odds) - label;
  return std::max(x, 0.0F) - x * label + std::log1p(odds);
}

std::optional<float> DirectCrossEntropy(std::span<const float> output, float label,
                                        std::span<float> gradient) {
  const auto last = static_cast<float>(output.size() - 1);
  if (last == 0 || label != std::floor(std::clamp(label, 0.0F, last))) return std::nullopt;
  const float highest = std::ranges::max(output);
  float total = 0;
  for (size_t i = 0; i < output.size(); ++i) total += gradient[i] = std::exp(output[i] - highest);
  for (float& share : gradient) share /= total;
  const auto right = static_cast<size_t>(label);
  gradient[right] -= 1;
  return std::log(total) - (output[right] - highest);
}

std::optional<float> DirectMse(std::span<const float> output, float label,
                               std::span<float> gradient) {
  if (output.size() != 1) return std::nullopt;
  const float miss = output[0] - label;
  gradient[0] = 2 * miss;
  return miss * miss;
}

}  // namespace cleave
