// Gathers the blocks of one or more files into a Table.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "core/data/formats/chunk_builder.h"

namespace cleave {

// What one reading of a table has found that the next must know from the start.
struct Hindsight {
  // Whether some file is not UTF-8.
  bool other_encodings = false;
  // The decimal mark of each column, once all have been seen.
  std::vector<char> marks;
};

// Ends a reading, which has added to its Hindsight.
absl::Status ReadAgain();

// INVALID_ARGUMENT: a table cannot have that many.
absl::Status CheckRowCount(int64_t rows);

// How many threads read one file.
size_t ReadingThreads();

struct FileHeader {
  // Empty for a column to leave out.
  std::vector<std::string> names;
  // What its rows are numbered by.
  std::string_view unit;
  // Between a text file's cells, which hints at its decimal mark.
  char separator = ',';
};

class TableBuilder {
 public:
  struct Draft {
    TableStorage::Block block;
    std::vector<ColumnFacts> facts;
    std::vector<MarkEvidence> evidence;
  };

  // Adds the cells of the file's column `position` to `chunk`.
  using Fill = std::function<absl::Status(size_t position, ChunkBuilder& chunk)>;

  TableBuilder(const Path& path, const TableOptions& options, const MemoryBudget& budget,
               Hindsight& hindsight);

  // Starts the next file. Folders above it that are named KEY=VALUE give it further columns.
  void Open(const Path& file);
  // The id columns that its header must have.
  std::vector<std::string> IdNames() const;
  // INVALID_ARGUMENT: two columns have one name, or the names are not the first file's.
  absl::Status SetHeader(const FileHeader& header);

  // Makes a block of the open file. Safe from several threads.
  absl::StatusOr<Draft> MakeBlock(int64_t rows, const Fill& fill);
  // The same in steps, for a file that is quickest read a column at a time. Columns count from 0 to
  // columns(), and different threads may fill different ones.
  Draft NewDraft(int64_t rows) const;
  absl::Status FillColumn(Draft& draft, size_t column, const Fill& fill);
  size_t columns() const { return rules_.size(); }
  // Adds it, once its `first_line` and `lines` are set. Fails as CheckRowCount does.
  absl::Status Append(Draft draft);

  // For the table's owner. A note is kept once.
  void Note(const std::string& note);
  Hindsight& hindsight() { return hindsight_; }

  // INVALID_ARGUMENT: there are no rows. Or ReadAgain.
  absl::StatusOr<Table> Finish(std::vector<std::string>& notes);

 private:
  void StartColumns(const std::vector<std::string>& names);
  absl::StatusOr<std::byte*> Allocate(size_t size);
  absl::Status SettleMarks();

  const TableOptions& options_;
  Hindsight& hindsight_;
  std::shared_ptr<TableStorage> storage_;
  std::vector<std::string> notes_;
  char separator_ = ',';
  // These two have an entry for each of the table's columns.
  std::vector<CellRules> rules_;
  std::vector<MarkEvidence> evidence_;

  // Of the open file: its folders' keys and values, and for each of the table's columns, its
  // position among the file's columns followed by those.
  std::vector<std::pair<std::string, std::string>> partitions_;
  std::vector<size_t> positions_;
  size_t file_columns_ = 0;

  absl::Mutex mutex_;
  std::span<std::byte> free_ ABSL_GUARDED_BY(mutex_);
  size_t allocated_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace cleave
