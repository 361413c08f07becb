// Infers the output shapes of opaque code, by running it on two inputs of zeros that differ in
// their numbers of rows and steps.
#pragma once

#include <array>
#include <cstdint>

#include "core/tensor/value.h"

namespace cleave {

class Probe {
 public:
  explicit Probe(int64_t min_steps = 1) : steps_{min_steps + 63, min_steps + 95} {}

  // The inputs for the two runs. `spec` must have no kUnknown.
  std::array<Value, 2> Inputs(const Spec& spec) const;

  // The planned shape of a tensor whose sizes were `first` and `second` in the two runs. A size
  // that follows the input's rows becomes kBatch, and one that follows its steps becomes kSteps.
  // Any other size that differs becomes `other`.
  Shape ShapeOf(at::IntArrayRef first, at::IntArrayRef second, int64_t other = kUnknown) const;

 private:
  static constexpr std::array<int64_t, 2> kRows = {2, 3};
  std::array<int64_t, 2> steps_;
};

}  // namespace cleave
