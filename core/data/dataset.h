// A table whose rows have ids. Immutable, and cheap to copy.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

#include "core/data/ids.h"
#include "core/data/table.h"

namespace cleave {

class Dataset {
 public:
  // Reads a file or a folder. `name` is what other parties know it as. INVALID_ARGUMENT: it cannot
  // be read, it lacks an id column, or an id is repeated and `options` do not allow that.
  static absl::StatusOr<Dataset> Read(std::string name, const Path& path,
                                      const TableOptions& options, const MemoryBudget& budget = {});

  // Of rows that have no ids, and are only taken by their numbers.
  static Dataset WithoutIds(const Table& table) { return {"", table.Select({}), table}; }

  const std::string& name() const { return name_; }

  // The id columns, and all others.
  const Table& ids() const { return ids_; }
  const Table& table() const { return table_; }

  // What the row is matched by, byte for byte: its id under the owner's rule, with a NUL between
  // the parts of a composite one. Empty if any part is blank.
  std::string_view Key(int64_t row) const {
    if (index_->starts.empty()) return ids_.column(0)[row].word;
    return std::string_view(index_->keys)
        .substr(index_->starts[row], index_->starts[row + 1] - index_->starts[row]);
  }

  // Whether two rows in use have one key. Quick where no id has several rows.
  bool SameId(int64_t a, int64_t b) const { return a == b || (index_->many && Key(a) == Key(b)); }

  // The id as the file has it. The parts of a composite one are joined as a line of CSV.
  std::string Id(int64_t row) const;

  // The rows in use, in ascending byte order of key. All parties order rows this way. The rows of
  // one key are in the file's order. The rest have a blank id or are dropped repeats.
  const Rows& rows_by_key() const { return index_->rows_by_key; }
  // Those of one key.
  std::span<const int64_t> RowsOf(std::string_view key) const;
  int64_t blank_rows() const { return index_->blank_rows; }
  // Ascending.
  const Rows& dropped_rows() const { return index_->dropped_rows; }

  // The first of `rows` for each key. They are in order of key.
  Rows OnePerKey(const Rows& rows) const;

  // The commonest shapes of its keys, with their counts; and the same as a sentence.
  std::vector<std::pair<std::string, int64_t>> KeyShapes() const;
  std::string KeyShapesText() const;

  // Changes with its table, its keys or the rows in use.
  Digest Fingerprint() const;

  // What the owner should know about how the file was read.
  const std::vector<std::string>& notes() const { return notes_; }

  // A column of table(), or all of a range "first..last".
  // INVALID_ARGUMENT: there is none; a peer may hear that, with `place`.
  absl::StatusOr<size_t> Find(std::string_view column, std::string_view place) const;
  absl::StatusOr<std::vector<size_t>> FindAll(std::string_view columns,
                                              std::string_view place) const;

  // The dataset as seen by someone who may use only `columns`.
  Dataset Restrict(std::span<const std::string> columns) const;

 private:
  struct Index {
    // Both are empty where the keys are the cells of one column, as they stand.
    std::string keys;
    std::vector<size_t> starts;
    Rows rows_by_key;
    bool many = false;
    int64_t blank_rows = 0;
    Rows dropped_rows;
  };

  Dataset(std::string name, Table ids, Table table);

  void MakeKeys(const IdRule& rule);
  void SetAsideBlanks();
  absl::Status SettleRepeats(Repeats repeats);

  std::string name_;
  Table ids_;
  Table table_;
  std::shared_ptr<Index> index_ = std::make_shared<Index>();
  std::vector<std::string> notes_;
};

}  // namespace cleave
