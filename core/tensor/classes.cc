#include "core/tensor/classes.h"

namespace cleave {

at::Tensor PredictedClasses(const at::Tensor& scores, double threshold) {
  return scores.size(1) == 1 ? scores.select(1, 0).ge(threshold).to(at::kLong) : scores.argmax(1);
}

}  // namespace cleave
