// A table whose rows have ids. Immutable.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/data/table.h"

namespace cleave {

class Dataset {
 public:
  // Reads `file`. `name` is what other parties know it as.
  // INVALID_ARGUMENT: it cannot be read, it has no such id column, or an id is repeated.
  static absl::StatusOr<Dataset> Read(std::string name, const Path& file,
                                      std::string_view id_column);

  const std::string& name() const { return name_; }

  // Every column but the id.
  const Table& table() const { return table_; }
  const std::string& id_column() const { return ids_.names()[0]; }

  // Ids are text, and are compared byte for byte once trimmed. Empty for a blank one.
  std::string_view Id(int64_t row) const { return ids_.Cell(0, row); }

  // The rows that have an id, in ascending byte order of it. All parties order rows this way.
  const Rows& rows_by_id() const { return rows_by_id_; }

  // What the owner should know about how the file was read.
  const std::vector<std::string>& notes() const { return notes_; }

  // A column of table(). INVALID_ARGUMENT: there is none; a peer may hear that, with `place`.
  absl::StatusOr<size_t> Column(std::string_view column, std::string_view place) const;

  // The dataset as seen by someone who may use only `columns`.
  Dataset Restrict(std::span<const std::string> columns) const;

 private:
  Dataset(std::string name, Table ids, Table table);

  absl::Status IndexIds();

  std::string name_;
  Table ids_;
  Table table_;
  Rows rows_by_id_;
  std::vector<std::string> notes_;
};

}  // namespace cleave
