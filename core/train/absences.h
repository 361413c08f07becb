// Doing without a partner: `train.party_dropout` in training, and what it costs on validation rows.
#pragma once

#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/part/part.h"

namespace cleave {

// Sets each partner's cut to zeros in some rows. Returns, for each cut, what its error has to be
// multiplied by; undefined where it is whole.
std::vector<at::Tensor> DropPartners(const Top& top, const Key& key, std::vector<at::Tensor>& cuts);

// Gathers the model's outputs without each partner and, if there are several, without all.
class Absences {
 public:
  // `top` must outlive this. Without party dropout, it gathers nothing.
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
