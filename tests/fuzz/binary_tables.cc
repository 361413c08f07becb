#include "tests/fuzz/binary_tables.h"

#include "arrow/array/array_base.h"
#include "arrow/io/compressed.h"
#include "arrow/io/memory.h"
#include "arrow/ipc/writer.h"
#include "arrow/json/from_string.h"
#include "arrow/table.h"
#include "arrow/util/compression.h"
#include "parquet/arrow/writer.h"

namespace cleave {
namespace {

using Sink = std::shared_ptr<arrow::io::OutputStream>;

std::shared_ptr<arrow::Table> SeedTable() {
  const auto schema = arrow::schema({{"id", arrow::int64()},
                                     {"sum", arrow::float64()},
                                     {"town", arrow::utf8()},
                                     {"day", arrow::date32()},
                                     {"steps", arrow::list(arrow::float32())}});
  arrow::ArrayVector columns;
  for (const char* values :
       {"[1, 2]", "[2.5, null]", R"(["Ulm", "Lund"])", "[22000, null]", "[[1, 2], [3]]"}) {
    const auto& type = schema->field(static_cast<int>(columns.size()))->type();
    columns.push_back(arrow::json::ArrayFromJSONString(type, values).ValueOrDie());
  }
  return arrow::Table::Make(schema, columns);
}

arrow::Status WriteParquet(const Sink& sink) {
  return parquet::arrow::WriteTable(*SeedTable(), arrow::default_memory_pool(), sink);
}

template <bool kStream>
arrow::Status WriteArrow(const Sink& sink) {
  const auto table = SeedTable();
  ARROW_ASSIGN_OR_RAISE(const auto writer, kStream
                                               ? arrow::ipc::MakeStreamWriter(sink, table->schema())
                                               : arrow::ipc::MakeFileWriter(sink, table->schema()));
  ARROW_RETURN_NOT_OK(writer->WriteTable(*table));
  return writer->Close();
}

arrow::Status WriteGzip(const Sink& sink) {
  ARROW_ASSIGN_OR_RAISE(const auto codec, arrow::util::Codec::Create(arrow::Compression::GZIP));
  ARROW_ASSIGN_OR_RAISE(const auto out, arrow::io::CompressedOutputStream::Make(codec.get(), sink));
  ARROW_RETURN_NOT_OK(out->Write(std::string_view("id,sum,town\n1,2.5,Ulm\n2,,Lund\n")));
  return out->Close();
}

}  // namespace

std::vector<std::string> BinaryTableSeeds() {
  std::vector<std::string> seeds;
  for (const auto write : {WriteParquet, WriteArrow<false>, WriteArrow<true>, WriteGzip}) {
    const auto sink = arrow::io::BufferOutputStream::Create().ValueOrDie();
    if (const arrow::Status status = write(sink); !status.ok()) status.Abort();
    seeds.push_back(sink->Finish().ValueOrDie()->ToString());
  }
  return seeds;
}

}  // namespace cleave
