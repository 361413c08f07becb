#include "core/data/columnar.h"

#include <limits>
#include <utility>

#include "absl/strings/match.h"
#include "arrow/array.h"
#include "arrow/compute/cast.h"
#include "arrow/io/file.h"
#include "arrow/ipc/reader.h"
#include "arrow/record_batch.h"
#include "arrow/type_traits.h"
#include "parquet/arrow/reader.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"

namespace cleave {
namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;

constexpr int64_t kBatchRows = 8192;
constexpr std::string_view kParquetMagic = "PAR1\x15";
constexpr std::string_view kArrowMagic = "ARROW1";
constexpr std::string_view kArrowStreamMagic = "\xFF\xFF\xFF\xFF";

bool IsNumeric(arrow::Type::type id) { return arrow::is_numeric(id) || arrow::is_decimal(id); }

bool CanBeRead(const arrow::DataType& type, bool in_list = false) {
  const arrow::Type::type id = type.id();
  if (arrow::is_list(id)) return CanBeRead(*type.field(0)->type(), true);
  if (IsNumeric(id) || id == arrow::Type::BOOL || id == arrow::Type::NA) return true;
  if (in_list) return false;
  if (id == arrow::Type::DICTIONARY) {
    return CanBeRead(*static_cast<const arrow::DictionaryType&>(type).value_type());
  }
  return arrow::compute::CanCast(type, *arrow::large_utf8());
}

arrow::Result<std::vector<double>> NumbersOf(const arrow::Array& array) {
  ARROW_ASSIGN_OR_RAISE(
      const ArrayPointer cast,
      arrow::compute::Cast(array, arrow::float64(), arrow::compute::CastOptions::Unsafe()));
  const auto& doubles = static_cast<const arrow::DoubleArray&>(*cast);
  std::vector<double> numbers(doubles.length());
  for (int64_t i = 0; i < doubles.length(); ++i) {
    numbers[i] = doubles.IsNull(i) ? kNoNumber : doubles.Value(i);
  }
  return numbers;
}

// Moves `array` to its lists' values, and `ranges` to where they are among those.
template <typename ListArray>
void OpenLists(ArrayPointer& array, std::vector<std::pair<int64_t, int64_t>>& ranges) {
  const auto& lists = static_cast<const ListArray&>(*array);
  const int64_t first = lists.value_offset(0);
  for (auto& [begin, end] : ranges) {
    const bool null = end == begin + 1 && lists.IsNull(begin);
    end = lists.value_offset(null ? begin : end) - first;
    begin = lists.value_offset(begin) - first;
  }
  array = lists.values()->Slice(first, lists.value_offset(lists.length()) - first);
}

// Nested lists are flattened, with the last axis running fastest.
arrow::Status AddLists(ArrayPointer array, ChunkBuilder& chunk) {
  std::vector<std::pair<int64_t, int64_t>> ranges(array->length());
  for (int64_t row = 0; row < array->length(); ++row) ranges[row] = {row, row + 1};
  while (arrow::is_list(array->type_id()) && array->length() > 0) {
    if (array->type_id() == arrow::Type::LIST) {
      OpenLists<arrow::ListArray>(array, ranges);
    } else if (array->type_id() == arrow::Type::LARGE_LIST) {
      OpenLists<arrow::LargeListArray>(array, ranges);
    } else {
      OpenLists<arrow::FixedSizeListArray>(array, ranges);
    }
  }
  if (array->length() > std::numeric_limits<int32_t>::max()) {
    return arrow::Status::Invalid("its lists are too long");
  }
  std::vector<double> numbers;
  if (array->length() > 0) {
    ARROW_ASSIGN_OR_RAISE(numbers, NumbersOf(*array));
  }
  for (const auto& [begin, end] : ranges) {
    chunk.AddList(std::span(numbers).subspan(begin, end - begin));
  }
  return arrow::Status::OK();
}

arrow::Status AddAsText(const arrow::Array& array, ChunkBuilder& chunk) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPointer cast, arrow::compute::Cast(array, arrow::large_utf8()));
  const auto& texts = static_cast<const arrow::LargeStringArray&>(*cast);
  if (texts.total_values_length() > std::numeric_limits<int32_t>::max()) {
    return arrow::Status::Invalid("its values are too long");
  }
  for (int64_t row = 0; row < texts.length(); ++row) {
    const std::string_view text = texts.IsNull(row) ? "" : texts.GetView(row);
    if (absl::StrContains(text, '\0')) return arrow::Status::Invalid("it holds binary data");
    chunk.AddText(text);
  }
  return arrow::Status::OK();
}

arrow::Status AddArray(ArrayPointer array, ChunkBuilder& chunk) {
  if (array->type_id() == arrow::Type::DICTIONARY) {
    const auto& type = static_cast<const arrow::DictionaryType&>(*array->type());
    ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Cast(*array, type.value_type()));
  }
  const arrow::Type::type id = array->type_id();
  if (arrow::is_list(id) && chunk.keeps_words())
    return arrow::Status::Invalid("a list cannot be an id");
  if (arrow::is_list(id)) return AddLists(array, chunk);
  if (id == arrow::Type::TIMESTAMP) {
    // The values are in UTC already, and naming their zone would take a database of zones.
    const auto& type = static_cast<const arrow::TimestampType&>(*array->type());
    ARROW_ASSIGN_OR_RAISE(array, array->View(arrow::timestamp(type.unit())));
  }
  if (!IsNumeric(id)) return AddAsText(*array, chunk);
  ARROW_ASSIGN_OR_RAISE(const std::vector<double> numbers, NumbersOf(*array));
  const double exact = id == arrow::Type::FLOAT ? 0x1p24 : 0x1p53;
  if (std::ranges::any_of(numbers, [&](double number) { return std::abs(number) >= exact; })) {
    if (!arrow::is_floating(id)) return AddAsText(*array, chunk);
    if (chunk.keeps_words()) {
      return arrow::Status::Invalid("ids this long lose digits as floats; use text or integers");
    }
  }
  for (const double number : numbers) chunk.AddNumber(number);
  return arrow::Status::OK();
}

struct OpenedFile {
  std::shared_ptr<arrow::Schema> schema;
  // Null after the last.
  std::function<arrow::Result<std::shared_ptr<arrow::RecordBatch>>()> next;
};

arrow::Result<OpenedFile> OpenColumnar(const Path& file, std::string_view start) {
  ARROW_ASSIGN_OR_RAISE(const auto input, arrow::io::ReadableFile::Open(file.string()));
  if (start.starts_with(kArrowMagic)) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(input));
    return OpenedFile{reader->schema(),
                      [reader, i = 0]() mutable -> decltype(reader->ReadRecordBatch(0)) {
                        if (i == reader->num_record_batches()) return nullptr;
                        return reader->ReadRecordBatch(i++);
                      }};
  }
  if (start.starts_with(kArrowStreamMagic)) {
    ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(input));
    return OpenedFile{reader->schema(), [reader] { return reader->Next(); }};
  }
  // Otherwise a whole row group, which may be the whole table, would be in memory at once.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  parquet::ArrowReaderProperties batches(/*use_threads=*/true);
  batches.set_pre_buffer(false);
  batches.set_batch_size(kBatchRows);
  parquet::arrow::FileReaderBuilder opener;
  ARROW_RETURN_NOT_OK(opener.Open(input, pages));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<parquet::arrow::FileReader> parquet,
                        opener.properties(batches)->Build());
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::RecordBatchReader> reader,
                        parquet->GetRecordBatchReader());
  // The pair is destroyed from its end, so the reader goes before the file that it refers to.
  return OpenedFile{reader->schema(),
                    [both = std::pair(parquet, reader)] { return both.second->Next(); }};
}

absl::Status Damaged(const arrow::Status& status) {
  return Invalid("it cannot be read (", Printable(Shortened(status.message(), 300)),
                 "). Copy or export it again.");
}

absl::Status AddBatch(const arrow::RecordBatch& batch, std::span<const int> fields,
                      int64_t first_row, TableBuilder& builder) {
  const auto fill = [&](size_t position, ChunkBuilder& chunk) {
    const arrow::Status added = AddArray(batch.column(fields[position]), chunk);
    if (added.ok()) return absl::OkStatus();
    return Invalid("column ", Quoted(batch.column_name(fields[position])), " cannot be read (",
                   Printable(added.message()), "). Export it as another type, or without it.");
  };
  ABSL_ASSIGN_OR_RETURN(TableBuilder::Draft draft, builder.MakeBlock(batch.num_rows(), fill));
  draft.block.first_line = first_row;
  builder.Append(std::move(draft));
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
  FileHeader header = {.unit = "row"};
  std::vector<int> fields;
  for (int i = 0; i < opened->schema->num_fields(); ++i) {
    const arrow::Field& field = *opened->schema->field(i);
    if (!IsUtf8(field.name())) return Invalid("the name of column ", i + 1, " is not UTF-8.");
    if (CanBeRead(*field.type())) {
      header.names.push_back(field.name());
      fields.push_back(i);
    } else {
      builder.Note(absl::StrCat("Column ", Quoted(field.name()), " is left out: its type is ",
                                Quoted(field.type()->ToString()), "."));
    }
  }
  ABSL_RETURN_IF_ERROR(builder.SetHeader(header));
  for (int64_t row = 1;;) {
    const arrow::Result<std::shared_ptr<arrow::RecordBatch>> next = opened->next();
    if (!next.ok()) return Damaged(next.status());
    const std::shared_ptr<arrow::RecordBatch>& batch = *next;
    if (!batch) return absl::OkStatus();
    // An Arrow file's offsets and text are used as they stand, so a damaged one has to be caught.
    if (const arrow::Status valid = batch->ValidateFull(); !valid.ok()) return Damaged(valid);
    for (int64_t at = 0; at < batch->num_rows(); at += kBatchRows) {
      ABSL_RETURN_IF_ERROR(AddBatch(*batch->Slice(at, kBatchRows), fields, row + at, builder));
    }
    row += batch->num_rows();
  }
}

}  // namespace cleave
