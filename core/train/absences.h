// Running without a partner. In training, `train.party_dropout` zeroes partners' activations at
// random. In validation, the model is also scored without each partner, to measure the cost.
#pragma once

#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/part/part.h"

namespace cleave {

// Zeroes each partner's activations in randomly chosen rows. Returns, for each tensor of `cuts`,
// the mask to multiply its gradient by. The mask is undefined where dropout does not apply.
std::vector<at::Tensor> DropPartners(const Top& top, const Key& key, std::vector<at::Tensor>& cuts);

// Collects the model's outputs without each partner and, if there are several, without all of them.
class Absences {
 public:
  // `top` must outlive this. Without party dropout, nothing is collected.
  explicit Absences(const Top& top);

  absl::Status Add(const std::vector<at::Tensor>& cuts);

  std::vector<v1::Absence> Judge(const at::Tensor& labels) const;

 private:
  struct Case {
    std::vector<size_t> partners;
    std::vector<at::Tensor> outputs;
  };

  const Top& top_;
  std::vector<Case> cases_;
};

}  // namespace cleave
