// Groups rows into deciles by score, to show how the outcome follows the score, and how scores move
// over time. Rows with equal scores stay together, so deciles can differ in size, and there can be
// fewer than ten.
#pragma once

#include <cstdint>
#include <vector>

#include "core/metrics/quality.h"

namespace cleave {

// With more than two classes, a row's score is that of its predicted class, and its outcome is 1 if
// that is right. Otherwise its outcome is its label.
struct Decile {
  int64_t rows = 0;
  double lowest = 0;
  double highest = 0;
  double mean_score = 0;
  double mean_outcome = 0;
};

// From the highest scores down.
std::vector<Decile> Deciles(const at::Tensor& scores, const at::Tensor& labels);

// The shares of rows in bins: deciles by score or, with more than two classes, predicted classes.
struct ScoreBins {
  static ScoreBins Of(const at::Tensor& scores);

  // The population stability index of `scores` against these shares. An empty bin counts as 0.01%.
  double Drift(const at::Tensor& scores) const;

  // The lower edge of each bin except the first.
  std::vector<double> edges;
  std::vector<double> shares;
};

}  // namespace cleave
