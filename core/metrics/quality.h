// How good a model's scores are.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/nn/task.h"

namespace cleave {

// Names and values, the most telling first.
using Metrics = std::vector<std::pair<std::string, double>>;

// Binary: auc, ks, accuracy. Multiclass: accuracy. Regression: rmse, mae, r2.
// `scores` are what Scores gives, and `labels` are [N], with N > 0. A metric that these rows leave
// undefined, such as the AUC of one class, is left out.
Metrics Quality(Task task, const at::Tensor& scores, const at::Tensor& labels);

}  // namespace cleave
