// Reads and writes delimited text files. Arrow splits the cells, a block at a time and on several
// threads, so a file is never in memory as a whole text.
#pragma once

#include <span>
#include <string>

#include "absl/status/status.h"

#include "core/base/files.h"

namespace cleave {

class TableBuilder;

// Adds the rows of the builder's open file, which may also hold JSON Lines. An error gives the
// line, but not the path.
absl::Status ReadCsv(const Path& file, TableBuilder& builder);

// The same for a workbook's sheet, as WriteSheet wrote it.
absl::Status ReadSheetCsv(const Path& file, TableBuilder& builder);

// Joins cells with commas, quoting them where necessary.
std::string CsvCells(std::span<const std::string> cells);

// `cell`, after an apostrophe if a spreadsheet would run it as a formula.
std::string SpreadsheetText(const std::string& cell);

inline void AppendCsvLine(std::span<const std::string> cells, std::string& out) {
  out += CsvCells(cells) + '\n';
}

}  // namespace cleave
