// Metrics of a model's quality. Here and in the rest of this folder, `scores` come from Scores in
// core/nn/task.h, `labels` are [N] with N > 0, and a binary score of `threshold` or more is
// positive.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/settings/task.h"
#include "core/tensor/classes.h"
#include "core/tensor/tensor.h"

namespace cleave {

// Names and values, the main metric first.
using Metrics = std::vector<std::pair<std::string, double>>;

// The names of the metrics that Quality can return for a task.
std::vector<std::string> MetricNames(Task task);

bool LowerIsBetter(std::string_view metric);

// Computes the metrics as scikit-learn defines them. Precision, recall and F1 are the positive
// class's, or with more classes the mean over those that occur or are predicted; they are 0 where
// they would divide by 0. A metric that these rows leave undefined, such as the AUC of one class,
// is left out.
Metrics Quality(Task task, const at::Tensor& scores, const at::Tensor& labels,
                double threshold = kUsualThreshold);

// For each true class, how often each class is predicted.
std::vector<std::vector<int64_t>> ConfusionMatrix(const at::Tensor& scores,
                                                  const at::Tensor& labels, double threshold);

}  // namespace cleave
