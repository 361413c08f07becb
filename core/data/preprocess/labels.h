// Reads a label column as class indices or regression values.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/data/table.h"
#include "core/settings/task.h"
#include "core/tensor/tensor.h"

namespace cleave {

struct Labels {
  // In the model's order: negative then positive (binary), or ascending, with numbers by value
  // and before text (multiclass). Empty for regression.
  std::vector<std::string> classes;
  // For each row of the table: its class index or its value, or NaN if it has no label.
  std::vector<double> values;

  bool Has(int64_t row) const { return !std::isnan(values[row]); }

  // The [N] float64 labels of `rows`.
  at::Tensor Gather(const Rows& rows) const;
};

// `positive` names a binary task's positive class. It may be left out for 0/1, true/false and
// yes/no. `place` is the path of the job's block that has the label.
absl::StatusOr<Labels> ReadLabels(const Column& column, Task task,
                                  const std::optional<std::string>& positive,
                                  std::string_view place);

// Reads labels for a model whose `classes` are already known. They are empty for a regression.
// INVALID_ARGUMENT, with the line: a label is not among the classes.
absl::StatusOr<Labels> ReadKnownLabels(const Column& column, std::vector<std::string> classes);

// The position of the class that `label` spells. 1, 1.0, yes and TRUE are all one class.
std::optional<size_t> FindClass(const std::vector<std::string>& classes, std::string_view label);

}  // namespace cleave
