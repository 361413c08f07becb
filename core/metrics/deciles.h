// Rows in tenths by score: how the outcome follows the score, and how scores move over time.
// Rows with one score stay together, so tenths can differ in size, and there can be fewer than ten.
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

// The shares of rows in bins: tenths by score or, with more than two classes, predicted classes.
struct ScoreBins {
  static ScoreBins Of(const at::Tensor& scores);

  // The population stability index of `scores` against these. An empty bin counts as 0.01%.
  double Drift(const at::Tensor& scores) const;

  // Where each bin but the first starts.
  std::vector<double> edges;
  std::vector<double> shares;
};

}  // namespace cleave
