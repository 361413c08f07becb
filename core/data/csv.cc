#include "core/data/csv.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "arrow/array/array_binary.h"
#include "arrow/buffer.h"
#include "arrow/csv/reader.h"
#include "arrow/io/memory.h"
#include "arrow/record_batch.h"
#include "arrow/table.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

constexpr std::string_view kSeparators = ",;\t|";

absl::Status RefuseOtherFormats(std::string_view bytes) {
  constexpr std::pair<std::string_view, std::string_view> kMagic[] = {
      {"PAR1\x15", "a Parquet file"},
      {"ARROW1", "an Arrow file"},
      {"\x1F\x8B", "compressed with gzip"},
      {"PK\x03\x04", "a zip archive or a workbook"},
  };
  for (const auto& [magic, what] : kMagic) {
    if (bytes.starts_with(magic)) return Invalid("it is ", what, ". Save it as plain CSV.");
  }
  return absl::OkStatus();
}

// Drops the lines without content that come before the header, and returns how many there were.
int64_t SkipToHeader(std::string_view& text) {
  const size_t content = text.find_first_not_of(" \r\n,;\t|");
  const size_t start = text.substr(0, content).find_last_of("\r\n") + 1;
  const int64_t skipped = std::ranges::count(text.substr(0, start), '\n');
  text.remove_prefix(content == std::string_view::npos ? text.size() : start);
  return skipped;
}

// Drops Excel's first line "sep=;", and returns its separator.
std::optional<char> TakeDeclaredSeparator(std::string_view& text) {
  constexpr std::string_view kKey = "sep=";
  if (!absl::StartsWithIgnoreCase(text, kKey) || text.find_first_of("\r\n") != kKey.size() + 1) {
    return std::nullopt;
  }
  const char separator = text[kKey.size()];
  text.remove_prefix(kKey.size() + 1);
  return separator;
}

// The candidate that the header uses most, outside quotes.
char GuessSeparator(std::string_view text) {
  std::map<char, int64_t> counts;
  bool quoted = false;
  for (const char letter : text) {
    if (letter == '"') quoted = !quoted;
    if (quoted) continue;
    if (letter == '\n' || letter == '\r') break;
    ++counts[letter];
  }
  return *std::ranges::max_element(kSeparators, {}, [&](char letter) { return counts[letter]; });
}

struct ParsedCsv {
  std::shared_ptr<arrow::RecordBatch> records;
  // The number of cells in each record that Arrow set aside, by its position after the header.
  // 0 if it holds nothing.
  std::map<int64_t, int64_t> misfits;
};

absl::StatusOr<ParsedCsv> ParseRecords(std::string_view text, char separator) {
  ParsedCsv parsed;
  auto read = arrow::csv::ReadOptions::Defaults();
  read.use_threads = false;  // Only then does Arrow number the rows that do not fit.
  read.block_size = 16 << 20;
  auto parse = arrow::csv::ParseOptions::Defaults();
  parse.delimiter = separator;
  parse.newlines_in_values = true;
  parse.ignore_empty_lines = false;  // They count as lines.
  parse.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    const bool blank = row.text.find_first_not_of(" \r\n\x1A,;\t|") == std::string_view::npos;
    parsed.misfits[row.number - 2] = blank ? 0 : row.actual_columns;
    return arrow::csv::InvalidRowResult::Skip;
  };
  auto convert = arrow::csv::ConvertOptions::Defaults();
  convert.default_column_type = arrow::large_utf8();

  const auto input =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text));
  const arrow::Status status = [&]() -> arrow::Status {
    ARROW_ASSIGN_OR_RAISE(const auto reader,
                          arrow::csv::TableReader::Make(arrow::io::default_io_context(), input,
                                                        read, parse, convert));
    ARROW_ASSIGN_OR_RAISE(const auto table, reader->Read());
    return table->CombineChunksToBatch().Value(&parsed.records);
  }();
  if (status.ok()) return parsed;
  return Invalid("it cannot be read as CSV (", Printable(status.message()),
                 "). Check that every quote is closed.");
}

// Whether a cell of several lines holds what look like whole rows: the work of a stray quote.
bool SwallowsRows(std::string_view cell, char separator, int64_t columns) {
  int64_t whole_rows = 0;
  for (const std::string_view line : absl::StrSplit(cell.substr(cell.find('\n')), '\n')) {
    whole_rows += std::ranges::count(line, separator) == columns - 1 ? 1 : 0;
  }
  return columns > 1 && whole_rows >= (columns > 3 ? 1 : 2);
}

absl::Status StrayQuote(int64_t line) {
  return Invalid("line ", line, ": a quote opens here and swallows what follows. Close it, ",
                 "or write a quote inside a value as two.");
}

// Finds the line of each record that holds something. `line` is that of the first record.
absl::StatusOr<std::vector<Table::Origin>> LocateRows(const ParsedCsv& parsed,
                                                      std::span<const Table::Column> columns,
                                                      char separator, int64_t line) {
  std::vector<Table::Origin> rows;
  const int64_t total = parsed.records->num_rows() + std::ssize(parsed.misfits);
  for (int64_t position = 0, record = 0; position < total; ++position, ++line) {
    if (const auto misfit = parsed.misfits.find(position); misfit != parsed.misfits.end()) {
      if (misfit->second == 0) continue;
      return Invalid("line ", line, " has ", Counted(misfit->second, "value"), ", but the header ",
                     "names ", Counted(std::ssize(columns), "column"), ". The first line must be ",
                     "the header, and a value with ", Quoted(std::string(1, separator)),
                     " in it needs quotes on both sides.");
    }
    const auto filled = [&](const Table::Column& column) { return !column.Cell(record).empty(); };
    if (std::ranges::any_of(columns, filled)) rows.push_back({record, line});
    for (const Table::Column& column : columns) {
      const std::string_view cell(column.bytes + column.offsets[record],
                                  column.bytes + column.offsets[record + 1]);
      const int64_t breaks = std::ranges::count(cell, '\n');
      if (breaks > 0 && SwallowsRows(cell, separator, std::ssize(columns))) return StrayQuote(line);
      line += breaks;
    }
    ++record;
  }
  if (!rows.empty() && rows.back().record == parsed.records->num_rows() - 1) {
    return StrayQuote(rows.back().line);
  }
  return rows;
}

// Keeps the columns that have a name. pandas writes its index without one, or as "Unnamed: 0".
absl::StatusOr<std::vector<Table::Column>> NamedColumns(std::span<const Table::Column> columns,
                                                        std::vector<std::string>& notes) {
  std::vector<Table::Column> named;
  std::map<std::string_view, size_t> positions;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Table::Column& column = columns[i];
    if (column.name.empty() || column.name.starts_with("Unnamed: ")) {
      notes.push_back(absl::StrCat("Column ", i + 1, " has no name, and is left out."));
    } else if (const auto [first, fresh] = positions.emplace(column.name, i); !fresh) {
      return Invalid("columns ", first->second + 1, " and ", i + 1, " are both named ",
                     Quoted(column.name), ". Rename one.");
    } else {
      named.push_back(column);
    }
  }
  return named;
}

absl::StatusOr<Table> ParseCsv(const Path& file, std::string bytes,
                               std::vector<std::string>& notes) {
  ABSL_RETURN_IF_ERROR(RefuseOtherFormats(bytes));
  ABSL_ASSIGN_OR_RETURN(DecodedText decoded, DecodeText(std::move(bytes)));
  if (decoded.guessed) notes.emplace_back("The file is not UTF-8, and is read as Windows-1252.");
  // Arrow closes a quote that is still open at the end. It shows by swallowing this empty line.
  decoded.utf8 += "\n\n";
  std::string_view text = decoded.utf8;
  const std::optional<char> declared = TakeDeclaredSeparator(text);
  int64_t line = SkipToHeader(text) + 2;
  if (text.empty()) return Invalid("it is empty. It needs a header line, then a line for each id.");

  const char separator = declared.value_or(GuessSeparator(text));
  ABSL_ASSIGN_OR_RETURN(const ParsedCsv parsed, ParseRecords(text, separator));
  std::vector<Table::Column> columns;
  for (int i = 0; i < parsed.records->num_columns(); ++i) {
    const auto& cells = static_cast<const arrow::LargeStringArray&>(*parsed.records->columns()[i]);
    const std::string& name = parsed.records->column_name(i);
    line += std::ranges::count(name, '\n');
    columns.push_back({std::string(absl::StripAsciiWhitespace(name)),
                       reinterpret_cast<const char*>(cells.raw_data()), cells.raw_value_offsets()});
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<Table::Origin> rows,
                        LocateRows(parsed, columns, separator, line));
  if (rows.empty()) return Invalid("it has a header but no rows. Check the export.");
  ABSL_ASSIGN_OR_RETURN(columns, NamedColumns(columns, notes));
  return Table(file, std::move(columns), std::move(rows), parsed.records);
}

}  // namespace

absl::StatusOr<Table> ReadCsv(const Path& file, std::vector<std::string>& notes) {
  ABSL_ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  return At(file.string(), Guard([&] { return ParseCsv(file, std::move(bytes), notes); }));
}

void AppendCsvLine(std::span<const std::string> cells, std::string& out) {
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) out += ',';
    if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) {
      out += cell;
    } else {
      absl::StrAppend(&out, "\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
    }
  }
  out += '\n';
}

}  // namespace cleave
