// A table whose rows have ids. Immutable, and cheap to copy.
#pragma once

#include <functional>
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

class Timeline;

class Dataset {
 public:
  // Reads a file or a folder. `name` is the name by which other parties know the dataset.
  // INVALID_ARGUMENT: it cannot be read, it lacks an id column, or an id is repeated and `options`
  // do not allow that. `snapshot` is as in ReadTable.
  static absl::StatusOr<Dataset> Read(std::string name, const Path& path,
                                      const TableOptions& options, const MemoryBudget& budget = {},
                                      const Path& snapshot = {});

  // A dataset whose rows have no ids, and are accessed only by row number.
  static Dataset WithoutIds(const Table& table) { return {"", table.Select({}), table}; }

  const std::string& name() const { return name_; }

  // ids() has the id columns, and table() has all other columns.
  const Table& ids() const { return ids_; }
  const Table& table() const { return table_; }

  // The key by which the row is matched, byte for byte: its id after the owner's id rule, with a
  // NUL between the parts of a composite id. Empty if any part is blank.
  std::string_view Key(int64_t row) const {
    if (index_->starts.empty()) return ids_.column(0)[row].word;
    return std::string_view(index_->keys)
        .substr(index_->starts[row], index_->starts[row + 1] - index_->starts[row]);
  }

  // The keys of a few thousand `rows` or fewer. This is faster than one at a time.
  std::vector<std::string_view> Keys(std::span<const int64_t> rows) const;

  // Whether two rows in use have the same key. Fast if no id has several rows.
  bool SameId(int64_t a, int64_t b) const { return a == b || (index_->many && Key(a) == Key(b)); }

  // The id as the file has it. The parts of a composite one are joined as a line of CSV.
  std::string Id(int64_t row) const;

  // The rows in use, in ascending byte order of key. All parties order rows this way. Rows with the
  // same key are in the file's order. Rows with a blank id and dropped repeats are not in use.
  const Rows& rows_by_key() const { return index_->rows_by_key; }
  // The rows in use that have this key.
  std::span<const int64_t> RowsOf(std::string_view key) const;
  int64_t blank_rows() const { return index_->blank_rows; }
  // The rows that were dropped for a repeated id, in ascending order.
  const Rows& dropped_rows() const { return index_->dropped_rows; }

  // The rows that Without took out of use.
  int64_t forgotten_rows() const { return index_->forgotten_rows; }

  // The first of `rows` for each key. `rows` must be sorted by key.
  Rows OnePerKey(const Rows& rows) const;

  // The commonest shapes (see IdShape) of the keys with their counts, and the same as a sentence.
  std::vector<std::pair<std::string, int64_t>> KeyShapes() const;
  std::string KeyShapesText() const;

  // A digest that changes when the table, the keys or the rows in use change.
  Digest Fingerprint() const;

  // What the owner should know about how the file was read.
  const std::vector<std::string>& notes() const { return notes_; }

  // Find looks up one column of table(). FindAll also accepts a range, "first..last".
  // INVALID_ARGUMENT: there is no such column. The message, with `place`, may be sent to a peer.
  absl::StatusOr<size_t> Find(std::string_view column, std::string_view place) const;
  absl::StatusOr<std::vector<size_t>> FindAll(std::string_view columns,
                                              std::string_view place) const;

  // Null unless it is a table of events. Each id's first row then stands for the person, and is the
  // only one that is in use.
  const Timeline* timeline() const { return timeline_.get(); }
  // Another dataset of this name, whose rows have the keys of `rows`. `table` has a row for each of
  // them, and starts with the id columns.
  Dataset WithTable(std::span<const int64_t> rows, const Table& table) const;

  // The dataset as seen by someone who may use only `columns`.
  Dataset Restrict(std::span<const std::string> columns) const;
  // The dataset without the people who have a row in use that is `forgotten`.
  Dataset Without(const std::function<bool(int64_t row)>& forgotten) const;

 private:
  struct Index {
    // `keys` and `starts` are empty if the keys are the unchanged cells of one column.
    std::string keys;
    std::vector<size_t> starts;
    Rows rows_by_key;
    bool many = false;
    int64_t blank_rows = 0;
    Rows dropped_rows;
    int64_t forgotten_rows = 0;
  };

  Dataset(std::string name, Table ids, Table table);

  // Returns whether RestoredId changes any id. INVALID_ARGUMENT: one has been rounded.
  absl::StatusOr<bool> InspectIds(const IdRule& rule);
  absl::Status IndexRows(const IdRule& rule, const TableOptions& options);
  void MakeKeys(const IdRule& rule);
  void SetAsideBlanks();
  absl::Status SettleRepeats(Repeats repeats);

  std::string name_;
  Table ids_;
  Table table_;
  std::shared_ptr<Index> index_ = std::make_shared<Index>();
  std::vector<std::string> notes_;
  std::shared_ptr<const Timeline> timeline_;
};

}  // namespace cleave
