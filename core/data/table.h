// A file's cells as text, with the line that each row came from. Immutable, and cheap to copy.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

#include "core/base/files.h"

namespace cleave {

// Row numbers of a table, from 0.
using Rows = std::vector<int64_t>;

class Table {
 public:
  // One column in Arrow's layout for text: record i is bytes offsets[i] to offsets[i + 1].
  struct Column {
    std::string name;
    const char* bytes;
    const int64_t* offsets;

    // Without the spaces around it.
    std::string_view Cell(int64_t record) const;
  };

  struct Origin {
    // Which of the columns' records the row is. Empty records are not rows.
    int64_t record;
    int64_t line;
  };

  // `storage` keeps the columns' memory alive.
  Table(Path file, std::vector<Column> columns, std::vector<Origin> rows,
        std::shared_ptr<const void> storage);

  const Path& file() const { return file_; }
  int64_t rows() const { return std::ssize(*rows_); }
  const std::vector<std::string>& names() const { return names_; }

  std::string_view Cell(size_t column, int64_t row) const {
    return columns_[column].Cell((*rows_)[row].record);
  }
  int64_t Line(int64_t row) const { return (*rows_)[row].line; }

  // The same rows with only these columns.
  Table Select(std::span<const size_t> columns) const;

  // INVALID_ARGUMENT: the file, line, column and value of a cell, then `complaint`.
  absl::Status BadCell(size_t column, int64_t row, std::string_view complaint) const;

 private:
  Path file_;
  std::vector<Column> columns_;
  std::vector<std::string> names_;
  std::shared_ptr<const std::vector<Origin>> rows_;
  std::shared_ptr<const void> storage_;
};

// The position of `name` in `names`: an exact match, or else the only one in another letter case.
std::optional<size_t> FindName(std::span<const std::string> names, std::string_view name);

}  // namespace cleave
