// Brings numbers to mean 0 and deviation 1.
#pragma once

#include <span>

namespace cleave {

struct Scaling {
  // Of the finite ones among `values`. The scale is exactly 0 if they are all equal, or none.
  static Scaling Of(std::span<const double> values);

  double Apply(double value) const { return scale == 0 ? 0 : (value - mean) / scale; }

  double mean = 0;
  double scale = 1;
};

}  // namespace cleave
