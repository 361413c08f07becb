#include "core/data/sources/reader.h"

#include <sys/stat.h>

#include <system_error>

#include "arrow/memory_pool.h"

#include "core/base/status.h"
#include "core/data/formats/columnar.h"
#include "core/data/formats/csv.h"
#include "core/data/formats/text_stream.h"

namespace cleave {
namespace {

// In order of path. Names that start with "." or "_" are those of checksums and markers.
absl::Status ListTableFiles(const Path& path, int depth, std::vector<Path>& files) {
  std::error_code error;
  if (is_fifo(path, error) || is_character_file(path, error) || is_socket(path, error)) {
    return Invalid(path.string(), ": a table is read more than once, which a pipe does not allow. ",
                   "Save it as a file.");
  }
  if (!is_directory(path, error)) {
    files.push_back(path);
    return absl::OkStatus();
  }
  std::vector<Path> entries(std::filesystem::directory_iterator(path, error), {});
  if (error || depth > 8) {
    return Invalid(path.string(), ": ", error ? error.message() : "it is nested too deeply",
                   ". Check the folder.");
  }
  std::ranges::sort(entries);
  for (const Path& entry : entries) {
    if (entry.filename().string().find_first_of("._") == 0) continue;
    ABSL_RETURN_IF_ERROR(ListTableFiles(entry, depth + 1, files));
  }
  return absl::OkStatus();
}

absl::Status ReadTableFile(const Path& file, std::string_view start, TableBuilder& builder) {
  constexpr std::pair<std::string_view, std::string_view> kOthers[] = {
      {"PK\x03\x04", "a zip archive or a workbook"},
      {"\xD0\xCF\x11\xE0", "a workbook"},
      {"\x28\xB5\x2F\xFD", "compressed with zstd"},
      {"\xFD\x37zXZ", "compressed with xz"},
  };
  for (const auto& [magic, what] : kOthers) {
    if (start.starts_with(magic)) return Invalid("it is ", what, ". Save it as CSV or Parquet.");
  }
  builder.Open(file);
  return IsColumnar(start) ? ReadColumnar(file, start, builder) : ReadCsv(file, builder);
}

absl::StatusOr<Table> ReadTableFiles(const Path& path, std::span<const Path> files,
                                     TableBuilder& builder, std::vector<std::string>& notes) {
  for (const Path& file : files) {
    ABSL_ASSIGN_OR_RETURN(const std::string start, FirstBytes(file));
    ABSL_RETURN_IF_ERROR(
        At(file.string(), Guard([&] { return ReadTableFile(file, start, builder); })));
  }
  return At(path.string(), builder.Finish(notes));
}

}  // namespace

absl::StatusOr<Table> ReadTable(const Path& path, const TableOptions& options,
                                const MemoryBudget& budget, std::vector<std::string>& notes) {
  std::vector<Path> files;
  ABSL_RETURN_IF_ERROR(ListTableFiles(path, 0, files));
  Hindsight hindsight;
  // At most three passes: to find the encoding, to find the decimal marks, and with both known.
  for (int readings = 1;; ++readings) {
    TableBuilder builder(path, options, budget, hindsight);
    absl::StatusOr<Table> table = ReadTableFiles(path, files, builder, notes);
    arrow::default_memory_pool()->ReleaseUnused();
    if (!absl::IsAborted(table.status()) || readings == 3) return table;
  }
}

std::string TableStamp(const Path& path) {
  std::vector<Path> files;
  std::string stamp = ListTableFiles(path, 0, files).ToString();
  for (const Path& file : files) {
    struct stat facts = {};
    stat(file.c_str(), &facts);
    absl::StrAppend(&stamp, " ", file.string(), " ", facts.st_ino, " ", facts.st_size, " ",
                    facts.st_mtim.tv_sec, ".", facts.st_mtim.tv_nsec);
  }
  return stamp;
}

}  // namespace cleave
