// One row that came by itself, and not in a table.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/data/table.h"

namespace cleave {

// Text is read as a file's cell is, so an empty one is a gap.
using Field = std::variant<std::string, double, std::vector<double>>;
using Record = std::vector<std::pair<std::string, Field>>;

// A table of that row, without id columns. INVALID_ARGUMENT: two fields have one name.
absl::StatusOr<Table> RecordTable(const Record& record, TableOptions options);

}  // namespace cleave
