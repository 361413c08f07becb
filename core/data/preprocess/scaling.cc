#include "core/data/preprocess/scaling.h"

#include <algorithm>
#include <cmath>

namespace cleave {

Scaling Scaling::Of(std::span<const double> values) {
  const auto first =
      std::ranges::find_if(values, [](double value) { return std::isfinite(value); });
  if (first == values.end()) return {0, 0};
  // Distances from the first value, in units of the largest, neither cancel nor overflow.
  double count = 0;
  double sum = 0;
  double unit = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    ++count;
    sum += value - *first;
    unit = std::max(unit, std::abs(value - *first));
  }
  const double mean = *first + sum / count;
  if (unit < 1e-300) return {mean, 0};
  const double per_unit = 1 / unit;
  double squares = 0;
  for (const double value : values) {
    const double distance = (value - mean) * per_unit;
    if (std::isfinite(value)) squares += distance * distance;
  }
  return {mean, unit * std::sqrt(squares / count)};
}

}  // namespace cleave
