// A single row that is given as named fields instead of being read from a table.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/data/table.h"

namespace cleave {

// Text is interpreted like a cell of a file, so an empty string is a missing value.
using Field = std::variant<std::string, double, std::vector<double>>;
using Record = std::vector<std::pair<std::string, Field>>;

// Makes a one-row table without id columns. INVALID_ARGUMENT: two fields have the same name.
absl::StatusOr<Table> RecordTable(const Record& record, TableOptions options);

}  // namespace cleave
