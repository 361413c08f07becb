#include "core/privacy/randomised_response.h"

#include <cmath>

#include "ATen/ops/full_like.h"

#include "core/base/status.h"

namespace cleave {

double KeptShare(double epsilon, size_t classes) {
  return std::expm1(epsilon) / (std::expm1(epsilon) + static_cast<double>(classes));
}

size_t RandomisedClass(const Key& key, size_t true_class, size_t classes, double epsilon) {
  // The class is drawn anew at each event of a Poisson process, which runs until the chance of no
  // event is the kept share.
  const double kept = KeptShare(epsilon, classes);
  size_t answer = true_class;
  double chance = 1;
  for (uint64_t event = 0;; ++event) {
    std::array<uint64_t, 2> words;
    key.Fill(std::as_writable_bytes(std::span(words)), event);
    chance *= static_cast<double>(words[0] >> 11) * 0x1p-53;
    if (chance < kept) return answer;
    answer = words[1] % classes;
  }
}

absl::StatusOr<LossValue> Correction::Evaluate(const Loss& loss, const at::Tensor& output,
                                               const at::Tensor& labels,
                                               const at::Tensor& weights) const {
  const double drawn = (1 - kept) / static_cast<double>(class_weights.size());
  LossValue sum = {0};
  for (int64_t i = 0; i < std::ssize(class_weights); ++i) {
    // On average, this is 1 for the rows of the class and 0 for the others.
    const at::Tensor share = labels.eq(i).to(labels.scalar_type()).sub_(drawn).div_(kept);
    share.mul_(class_weights[i]);
    if (weights.defined()) share.mul_(weights);
    ABSL_ASSIGN_OR_RETURN(const LossValue own,
                          loss.Evaluate(output, at::full_like(labels, i), share, true));
    sum = {sum.mean + own.mean, i == 0 ? own.gradient : sum.gradient.add(own.gradient)};
  }
  return sum;
}

}  // namespace cleave
