#pragma once

// What someone who knows the truth about some rows can tell about the others, from values that
// crossed. Each attack is linear, and is judged on rows that it was not fitted to.
// Labels are [N], values [N, width], and all are on the CPU.

#include <optional>

#include "core/settings/task.h"
#include "core/tensor/tensor.h"

namespace cleave {

// What the figures of a task's labels are: "auc", which is the higher of AUC and 1 - AUC,
// "accuracy" or "r2".
std::string_view LeakMeasure(Task task);

// The figure of a guess that knows nothing.
double ChanceFigure(Task task, const at::Tensor& labels);

// From the errors' "norm", their "direction", and the "side" that they are on alone. Half of the
// rows are known, and then the other half. Empty if there are too few rows to tell.
std::vector<std::pair<std::string_view, double>> LabelsFromErrors(Task task,
                                                                  const at::Tensor& errors,
                                                                  const at::Tensor& labels);

// With 100 known labels, or half if that is fewer.
std::optional<double> LabelsFromCuts(Task task, const at::Tensor& cuts, const at::Tensor& labels);

// The R² of each of the [N, any] `columns`, with 256 known rows or half. Nothing for a constant
// one.
std::vector<std::optional<double>> ColumnsFromCuts(const at::Tensor& cuts,
                                                   std::span<const at::Tensor> columns);

// A float64 column of 0 and 1 for each of the 64 commonest of these [N] whole numbers.
at::Tensor Indicators(const at::Tensor& categories);

}  // namespace cleave
