// Platt scaling, for any number of classes: every class's log-probability is multiplied by one
// slope, and shifted by an amount of its own. With two classes, the order of the rows stays the
// same.
#pragma once

#include <vector>

#include "core/tensor/tensor.h"

namespace cleave {

// Log-probabilities are [N, classes] float64 values.
struct Calibration {
  // Maximises the likelihood of the [N] `labels`. A weak prior keeps the result finite if the
  // scores separate the classes, or a class has no rows.
  static Calibration Fit(const at::Tensor& log_probabilities, const at::Tensor& labels);

  at::Tensor Apply(const at::Tensor& log_probabilities) const;

  double slope = 1;
  std::vector<double> shifts;
};

}  // namespace cleave
