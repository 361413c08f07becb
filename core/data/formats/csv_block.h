// Parses a run of whole records of a delimited text file. Safe from any thread.
#pragma once

#include <cstdint>
#include <string>

#include "core/data/formats/csv_header.h"
#include "core/data/formats/table_builder.h"

namespace cleave {

// `first_line` is the number of the line that `text` starts with. Empty rows are skipped.
// INVALID_ARGUMENT, with the line: a row does not fit the header, or an unclosed quote runs over
// later rows.
absl::StatusOr<TableBuilder::Draft> ParseCsvBlock(std::string text, int64_t first_line,
                                                  const CsvHeader& header, TableBuilder& builder);

absl::Status StrayQuote(int64_t line);
absl::Status LongLine(int64_t line);

}  // namespace cleave
