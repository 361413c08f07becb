#pragma once

// Randomised response, which gives labels ε-differential privacy. A row keeps its class with some
// probability, and otherwise gets a class drawn uniformly from all classes.

#include "core/base/key.h"
#include "core/nn/losses/loss.h"

namespace cleave {

// The probability that a row keeps its class without a new draw.
double KeptShare(double epsilon, size_t classes);

// A row's randomised class, counted from 0. For one key, the answer at a lower ε is the answer at a
// higher ε, randomised again. So all answers together reveal no more than the one at the highest ε.
size_t RandomisedClass(const Key& key, size_t true_class, size_t classes, double epsilon);

// Corrects a loss for randomised labels: on average over the draws, its value and gradient equal
// those for the true labels. The model's scores therefore need no correction of their own.
struct Correction {
  // Like Loss::Evaluate, but always computes the gradient.
  absl::StatusOr<LossValue> Evaluate(const Loss& loss, const at::Tensor& output,
                                     const at::Tensor& labels, const at::Tensor& weights) const;

  double kept;
  // One for each class.
  std::vector<double> class_weights;
};

}  // namespace cleave
