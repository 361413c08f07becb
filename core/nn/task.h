// Which top models and losses suit a task, and how outputs become scores.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

#include "core/nn/model.h"
#include "core/settings/task.h"
#include "core/tensor/classes.h"

namespace cleave {

// The dict of the usual loss for `task`, given how `top` ends.
Json DefaultLoss(Task task, const Network& top);

// Checks that the task, the top model and the loss fit each other. `classes` counts the label's
// classes, and is kUnknown until the table is read. Errors start with "loss" or "top".
absl::Status CheckFit(Task task, const Network& top, const Loss& loss, int64_t classes);

// The output width of a bottom or top model, which must give one [N] or [N, width] tensor. kUnknown
// if the width cannot be inferred yet.
absl::StatusOr<int64_t> OutputWidth(const Network& network);

// Turns the output of `top`, which has a loss, into [N, 1] probabilities of the positive class
// (binary), [N, K] probabilities (multiclass) or [N, 1] values (regression): float32, on the CPU.
at::Tensor Scores(Task task, const Model& top, const at::Tensor& output);

// For a classification: the logarithm of each class's probability, as [N, classes] float64 values.
at::Tensor LogProbabilities(const Model& top, const at::Tensor& output);

}  // namespace cleave
