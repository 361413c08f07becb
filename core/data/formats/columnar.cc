#include "core/data/formats/columnar.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "arrow/array.h"
#include "arrow/array/concatenate.h"
#include "arrow/chunked_array.h"
#include "arrow/io/file.h"
#include "arrow/ipc/reader.h"
#include "arrow/record_batch.h"
#include "parquet/arrow/reader.h"
#include "parquet/metadata.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/data/formats/arrow_cells.h"

namespace cleave {
namespace {

constexpr int64_t kBlockRows = 8192;
constexpr std::string_view kParquetMagic = "PAR1\x15";
constexpr std::string_view kArrowMagic = "ARROW1";
constexpr std::string_view kArrowStreamMagic = "\xFF\xFF\xFF\xFF";

// Gives a column's next rows.
using Cursor = std::function<arrow::Result<std::shared_ptr<arrow::Array>>(int64_t rows)>;

// A Parquet file, or one batch of an Arrow file. An empty `open` marks the end of the file.
struct Stretch {
  int64_t rows = 0;
  // Safe from several threads.
  std::function<arrow::Result<Cursor>(int field)> open;
};

struct OpenedFile {
  std::shared_ptr<arrow::Schema> schema;
  std::function<arrow::Result<Stretch>()> next;
};

arrow::Result<Stretch> StretchOf(const arrow::Result<std::shared_ptr<arrow::RecordBatch>>& next) {
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::RecordBatch> batch, next);
  if (!batch) return Stretch();
  // An Arrow file's offsets and text are used as they stand, so a damaged one has to be caught.
  ARROW_RETURN_NOT_OK(batch->ValidateFull());
  return Stretch{batch->num_rows(), [batch](int field) -> arrow::Result<Cursor> {
                   return [column = batch->column(field), at = int64_t{0}](int64_t rows) mutable {
                     return column->Slice(std::exchange(at, at + rows), rows);
                   };
                 }};
}

arrow::Result<Cursor> ParquetCursor(parquet::arrow::FileReader& file, int field) {
  std::unique_ptr<parquet::arrow::ColumnReader> opened;
  ARROW_RETURN_NOT_OK(file.GetColumn(field, &opened));
  return [column = std::shared_ptr(std::move(opened))](int64_t rows) -> Cursor::result_type {
    std::shared_ptr<arrow::ChunkedArray> pieces;
    ARROW_RETURN_NOT_OK(column->NextBatch(rows, &pieces));
    if (!pieces || pieces->length() != rows) return arrow::Status::Invalid("a column ends early");
    ARROW_RETURN_NOT_OK(pieces->ValidateFull());
    if (pieces->num_chunks() == 1) return pieces->chunk(0);
    return arrow::Concatenate(pieces->chunks());
  };
}

arrow::Result<OpenedFile> OpenParquet(const std::shared_ptr<arrow::io::ReadableFile>& input) {
  // Otherwise a column's whole row group would be in memory at once.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  parquet::arrow::FileReaderBuilder opener;
  ARROW_RETURN_NOT_OK(opener.Open(input, pages));
  const std::shared_ptr<parquet::FileMetaData> facts = opener.raw_reader()->metadata();
  int64_t rows = 0;
  for (int i = 0; i < facts->num_row_groups(); ++i) {
    rows += std::clamp<int64_t>(facts->RowGroup(i)->num_rows(), 0, CurrentLimits().ids + 1);
  }
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<parquet::arrow::FileReader> file, opener.Build());
  Stretch whole = {rows, [file](int field) { return ParquetCursor(*file, field); }};
  OpenedFile opened = {.next = [whole]() mutable { return std::exchange(whole, {}); }};
  ARROW_RETURN_NOT_OK(file->GetSchema(&opened.schema));
  return opened;
}

arrow::Result<OpenedFile> OpenColumnar(const Path& file, std::string_view start) {
  ARROW_ASSIGN_OR_RAISE(const auto input, arrow::io::ReadableFile::Open(file.string()));
  if (start.starts_with(kParquetMagic)) return OpenParquet(input);
  if (start.starts_with(kArrowStreamMagic)) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(input));
    return OpenedFile{reader->schema(), [reader] { return StretchOf(reader->Next()); }};
  }
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(input));
  return OpenedFile{reader->schema(), [reader, i = 0]() mutable {
                      return i == reader->num_record_batches()
                                 ? Stretch()
                                 : StretchOf(reader->ReadRecordBatch(i++));
                    }};
}

absl::Status Damaged(const arrow::Status& status) {
  return Invalid("it cannot be read (", Printable(Shortened(status.message(), 300)),
                 "). Copy or export it again.");
}

// The columns that are read: their names, and their positions in the schema.
struct Selection {
  FileHeader header = {.unit = "row"};
  std::vector<int> fields;
};

absl::Status FillColumn(const Stretch& stretch, const Selection& selection, size_t column,
                        std::span<TableBuilder::Draft> drafts, TableBuilder& builder) {
  Cursor cursor;
  for (TableBuilder::Draft& draft : drafts) {
    const auto fill = [&](size_t position, ChunkBuilder& chunk) {
      if (!cursor) {
        const arrow::Status opened = stretch.open(selection.fields[position]).Value(&cursor);
        if (!opened.ok()) return Damaged(opened);
      }
      const Cursor::result_type array = cursor(draft.block.rows);
      if (!array.ok()) return Damaged(array.status());
      const arrow::Status added = AddArray(*array, chunk);
      if (added.ok()) return absl::OkStatus();
      return Invalid("column ", Quoted(selection.header.names[position]), " cannot be read (",
                     Printable(added.message()), "). Export it as another type, or without it.");
    };
    ABSL_RETURN_IF_ERROR(builder.FillColumn(draft, column, fill));
  }
  return absl::OkStatus();
}

// Each thread takes a whole column at a time, whose dictionary then stays in the processor's cache.
absl::Status AddStretch(const Stretch& stretch, const Selection& selection, int64_t first_row,
                        TableBuilder& builder) {
  ABSL_RETURN_IF_ERROR(CheckRowCount(stretch.rows));
  std::vector<TableBuilder::Draft> drafts;
  for (int64_t at = 0; at < stretch.rows; at += kBlockRows) {
    drafts.push_back(builder.NewDraft(std::min(kBlockRows, stretch.rows - at)));
    drafts.back().block.first_line = first_row + at;
  }
  std::vector<absl::Status> outcomes(builder.columns());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t column = next++; column < outcomes.size(); column = next++) {
      outcomes[column] =
          Guard([&] { return FillColumn(stretch, selection, column, drafts, builder); });
    }
  };
  std::vector<std::future<void>> threads(ReadingThreads());
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();
  for (const absl::Status& outcome : outcomes) ABSL_RETURN_IF_ERROR(outcome);
  for (TableBuilder::Draft& draft : drafts) ABSL_RETURN_IF_ERROR(builder.Append(std::move(draft)));
  return absl::OkStatus();
}

}  // namespace

bool IsColumnar(std::string_view start) {
  return start.starts_with(kParquetMagic) || start.starts_with(kArrowMagic) ||
         start.starts_with(kArrowStreamMagic);
}

absl::Status ReadColumnar(const Path& file, std::string_view start, TableBuilder& builder) {
  const arrow::Result<OpenedFile> opened = OpenColumnar(file, start);
  if (!opened.ok()) return Damaged(opened.status());
  Selection selection;
  for (int i = 0; i < opened->schema->num_fields(); ++i) {
    const arrow::Field& field = *opened->schema->field(i);
    if (!IsUtf8(field.name())) return Invalid("the name of column ", i + 1, " is not UTF-8.");
    if (CanBeRead(*field.type())) {
      selection.header.names.push_back(field.name());
      selection.fields.push_back(i);
    } else {
      builder.Note(absl::StrCat("Column ", Quoted(field.name()), " is left out: its type is ",
                                Quoted(field.type()->ToString()), "."));
    }
  }
  ABSL_RETURN_IF_ERROR(builder.SetHeader(selection.header));
  for (int64_t row = 1;;) {
    const arrow::Result<Stretch> stretch = opened->next();
    if (!stretch.ok()) return Damaged(stretch.status());
    if (!stretch->open) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(AddStretch(*stretch, selection, row, builder));
    row += stretch->rows;
  }
}

}  // namespace cleave
