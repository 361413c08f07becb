#include "core/data/formats/csv.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "arrow/buffer.h"
#include "arrow/csv/chunker.h"
#include "arrow/util/delimiting.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/formats/csv_block.h"
#include "core/data/formats/draft_queue.h"
#include "core/data/formats/json_lines.h"
#include "core/data/formats/text_stream.h"

namespace cleave {
namespace {

constexpr int64_t kCsvBlockBytes = 1 << 20;

// `encoding` is the one that the owner named, if any.
absl::Status CheckText(std::string_view text, int64_t first_line, const std::string& encoding) {
  if (absl::StrContains(text, '\0')) return Invalid(kNotText);
  if (IsAscii(text) || IsUtf8(text)) return absl::OkStatus();
  if (encoding.empty()) return ReadAgain();
  return Invalid("line ", first_line + CountLineEnds(text.substr(0, Utf8Prefix(text))),
                 " is not in the encoding ", encoding,
                 ". Correct it, or name another with --encoding.");
}

// The bytes of the whole records at the start of `text`.
size_t WholeRecords(std::string_view text, char separator) {
  // A final CR may be the first half of a CRLF.
  if (text.ends_with('\r')) text.remove_suffix(1);
  arrow::csv::ParseOptions dialect = CsvDialect(separator);
  // Without quotes the last line's end will do, which is much quicker to find.
  dialect.newlines_in_values = absl::StrContains(text, '"');
  std::shared_ptr<arrow::Buffer> whole;
  std::shared_ptr<arrow::Buffer> rest;
  const arrow::Status status = arrow::csv::MakeChunker(dialect)->Process(
      std::make_shared<arrow::Buffer>(text), &whole, &rest);
  return status.ok() ? whole->size() : 0;
}

absl::Status ReadRecords(TextStream& stream, std::string text, bool more, const CsvHeader& header,
                         TableBuilder& builder) {
  // A block holds some hundreds of rows even of a very wide table.
  const int64_t bytes =
      std::clamp<int64_t>(std::ssize(header.names) << 12, kCsvBlockBytes, 32 << 20);
  const int64_t longest = CurrentLimits().line_bytes;
  DraftQueue queue(builder);
  int64_t line = header.lines + 1;
  while (true) {
    if (!more && !text.empty() && !text.ends_with('\n')) text += '\n';
    if (const size_t whole = WholeRecords(text, header.separator); whole > 0) {
      std::string rest = text.substr(whole);
      text.resize(whole);
      const int64_t first_line = std::exchange(line, line + CountLineEnds(text));
      auto parse = [&, first_line, block = std::exchange(text, std::move(rest))]() mutable {
        const absl::Status status = CheckText(block, first_line, builder.options().encoding);
        return status.ok() ? ParseCsvBlock(std::move(block), first_line, header, builder) : status;
      };
      ABSL_RETURN_IF_ERROR(queue.Add(std::move(parse)));
    }
    if (!more || std::ssize(text) > longest) break;
    ABSL_ASSIGN_OR_RETURN(more, stream.Read(bytes, text));
  }
  ABSL_RETURN_IF_ERROR(queue.Finish());
  if (text.empty()) return absl::OkStatus();
  if (absl::StrContains(text, '"')) return StrayQuote(line);
  return LongLine(line);
}

// `text` is the first piece of `stream`.
absl::Status ReadDelimited(TextStream& stream, const std::string& text, bool more, bool sheet,
                           TableBuilder& builder) {
  if (absl::StrContains(text, '\0')) return Invalid(kNotText);
  CsvHeader header = FindCsvHeader(text, builder.IdNames());
  header.allows_short_rows = sheet;
  if (more && (header.names.empty() || header.bytes == text.size())) {
    return Invalid("no header ends within its first MiB. Check the export.");
  }
  if (header.names.empty()) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(
      CheckText(std::string_view(text).substr(0, header.bytes), 1, builder.options().encoding));
  ABSL_RETURN_IF_ERROR(CheckIsHeader(header, builder.IdNames()));
  if (header.title_lines > 0) {
    builder.Note(absl::StrCat("The header is on line ", header.lines, ". Left out as a title: ",
                              Counted(header.title_lines, "line"), " above it."));
  }
  ABSL_RETURN_IF_ERROR(builder.SetHeader({header.names, sheet ? "row" : "line", header.separator}));
  return ReadRecords(stream, text.substr(header.bytes), more, header, builder);
}

absl::Status ReadText(const Path& file, Encoding encoding, TableBuilder& builder) {
  const auto open = [&] { return TextStream::Open(file, encoding, builder.options().encoding); };
  ABSL_ASSIGN_OR_RETURN(TextStream stream, open());
  Hindsight& hindsight = builder.hindsight();
  if (hindsight.backslash_quotes) {
    stream.DoubleEscapedQuotes();
    builder.Note(R"(Within a value, \" is read as a quote.)");
  }
  std::string text;
  ABSL_ASSIGN_OR_RETURN(const bool more, stream.Read(kCsvBlockBytes, text));
  if (IsJson(text)) return ReadJsonLines(open, builder);
  absl::Status status = ReadDelimited(stream, text, more, false, builder);
  hindsight.other_encodings |= absl::IsAborted(status);
  if (CauseOf(status) != Cause::kBadInput || !absl::StrContains(text, R"(\")") ||
      std::exchange(hindsight.backslash_quotes, true)) {
    return status;
  }
  return ReadAgain();
}

}  // namespace

absl::Status ReadCsv(const Path& file, TableBuilder& builder) {
  int64_t line = 0;
  ABSL_ASSIGN_OR_RETURN(const Encoding encoding, builder.hindsight().other_encodings
                                                     ? FindEncoding(file, &line)
                                                     : Encoding::kUtf8);
  if (encoding != Encoding::kWindows1252) return ReadText(file, encoding, builder);
  const std::string guess = absl::StrCat(
      "The file is not UTF-8, and is read as Windows-1252. Line ", line,
      " is the first that is not. If the file has another encoding, name it with --encoding.");
  builder.Note(guess);
  absl::Status status = ReadText(file, encoding, builder);
  if (CauseOf(status) != Cause::kBadInput || status.message() == kNotText) return status;
  return Invalid(status.message(), " ", guess);
}

absl::Status ReadSheetCsv(const Path& file, TableBuilder& builder) {
  ABSL_ASSIGN_OR_RETURN(TextStream stream, TextStream::Open(file, Encoding::kUtf8));
  std::string text;
  ABSL_ASSIGN_OR_RETURN(const bool more, stream.Read(kCsvBlockBytes, text));
  return ReadDelimited(stream, text, more, true, builder);
}

std::string SpreadsheetText(const std::string& cell) {
  return cell.find_first_of("=+-@\t\r") == 0 && !ParseNumber(cell) ? "'" + cell : cell;
}

std::string CsvCells(std::span<const std::string> cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) {
      line += cell;
    } else {
      absl::StrAppend(&line, "\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
    }
  }
  return line;
}

}  // namespace cleave
