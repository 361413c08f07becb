// Ranking metrics: how well scores put positive rows above negative ones. Rows with equal scores
// count as one step.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/tensor/tensor.h"

namespace cleave {

struct RankingQuality {
  double auc = 0;
  double ks = 0;
  // Average precision, without interpolation.
  double pr_auc = 0;
};

class Ranking {
 public:
  // Both have N values, and a label is 0 or 1.
  Ranking(const at::Tensor& scores, const at::Tensor& labels);

  // Row i counts `counts[i]` times, or once if `counts` is empty. Returns nullopt if only one class
  // is counted.
  std::optional<RankingQuality> Quality(std::span<const double> counts = {}) const;

  // Points of the ROC curve, as rates of false and of true positives, from (0, 0) to (1, 1). There
  // are at most about 200. Empty if there is only one class.
  std::vector<std::pair<double, double>> Roc() const;

 private:
  struct Entry {
    int64_t row;
    bool positive;
    bool ends_tie;
  };

  // From the highest score down.
  std::vector<Entry> entries_;
};

}  // namespace cleave
