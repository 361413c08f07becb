#pragma once

// Labels with ε-differential privacy: a row keeps its class by some chance, and otherwise gets any
// of the classes alike.

#include "core/base/key.h"
#include "core/nn/losses/loss.h"

namespace cleave {

// That chance.
double KeptShare(double epsilon, size_t classes);

// A row's class, from 0. For one key, the answer at a lower ε is the answer at a higher one,
// randomised again. So all of them together tell no more than that of the highest.
size_t RandomisedClass(const Key& key, size_t truth, size_t classes, double epsilon);

// Takes the randomising out of a loss: on average over the draws, its value and its gradient are
// those for the true labels. The model's scores therefore need no correction of their own.
struct Correction {
  // As Loss::Evaluate, with the gradient.
  absl::StatusOr<LossValue> Evaluate(const Loss& loss, const at::Tensor& output,
                                     const at::Tensor& labels, const at::Tensor& weights) const;

  double kept;
  // One for each class.
  std::vector<double> class_weights;
};

}  // namespace cleave
