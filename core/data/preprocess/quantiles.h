// Fits the piecewise-linear encoding of a number (core/nn/ramps.h) to its quantiles.
#pragma once

#include <span>
#include <vector>

#include "core/base/document.h"
#include "core/nn/ramps.h"

namespace cleave {

struct Quantiles {
  // `values` must hold at least two different finite numbers. Any other value counts as missing.
  static Quantiles Fit(std::span<const double> values);

  // Throws on JSON that AddTo did not write.
  static Quantiles FromJson(const Json& json);
  void AddTo(Json& json) const;

  // The position of the finite `value`, as Ramps takes it. A value beyond the knots is clamped.
  float PositionOf(double value) const;

  // In ascending order.
  std::vector<double> knots;
  RampColumn encoding;
};

}  // namespace cleave
