// Delimited text files. Arrow does the parsing; every cell stays text, so the id 00123 keeps its
// zeros.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "core/data/table.h"

namespace cleave {

// Reads a file whose first line names the columns, separated by commas, semicolons, tabs or bars.
// Adds to `notes` whatever it guessed or left out. An error gives the path and the line.
absl::StatusOr<Table> ReadCsv(const Path& file, std::vector<std::string>& notes);

// Appends one line of comma-separated cells, quoted where they have to be.
void AppendCsvLine(std::span<const std::string> cells, std::string& out);

}  // namespace cleave
