// Standardises numbers to mean 0 and standard deviation 1.
#pragma once

#include <span>

namespace cleave {

struct Scaling {
  // Fits to the finite `values`. The scale is exactly 0 if they are all equal, or there are none.
  static Scaling Of(std::span<const double> values);

  double Apply(double value) const { return scale == 0 ? 0 : (value - mean) / scale; }

  double mean = 0;
  double scale = 1;
};

}  // namespace cleave
