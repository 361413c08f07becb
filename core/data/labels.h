// A label column as numbers.
#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/data/table.h"
#include "core/nn/task.h"

namespace cleave {

struct Labels {
  // In the model's order: negative then positive (binary), or ascending, with numbers by value
  // and before text (multiclass). Empty for regression.
  std::vector<std::string> classes;
  // For each row of the table: its class index or its value, or NaN if it has no label.
  std::vector<float> values;

  bool Has(int64_t row) const { return !std::isnan(values[row]); }

  // Renumbers the labels by `known`, the classes of an earlier model.
  // INVALID_ARGUMENT: one of these classes is not among those.
  absl::Status UseClasses(const std::vector<std::string>& known);

  // The [N] labels of `rows`.
  at::Tensor Gather(const Rows& rows) const;
};

// `positive` names a binary task's positive class. It may be left out for 0/1, true/false and
// yes/no. `place` is the block of the job that has the label.
absl::StatusOr<Labels> ReadLabels(const Table& table, size_t column, Task task,
                                  const std::optional<std::string>& positive,
                                  std::string_view place);

}  // namespace cleave
