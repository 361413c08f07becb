#include "core/data/table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {

std::string_view Table::Column::Cell(int64_t record) const {
  return absl::StripAsciiWhitespace(
      std::string_view(bytes + offsets[record], bytes + offsets[record + 1]));
}

Table::Table(Path file, std::vector<Column> columns, std::vector<Origin> rows,
             std::shared_ptr<const void> storage)
    : file_(std::move(file)),
      columns_(std::move(columns)),
      rows_(std::make_shared<const std::vector<Origin>>(std::move(rows))),
      storage_(std::move(storage)) {
  for (const Column& column : columns_) names_.push_back(column.name);
}

Table Table::Select(std::span<const size_t> columns) const {
  Table selected = *this;
  selected.columns_.clear();
  selected.names_.clear();
  for (const size_t column : columns) {
    selected.columns_.push_back(columns_[column]);
    selected.names_.push_back(names_[column]);
  }
  return selected;
}

absl::Status Table::BadCell(size_t column, int64_t row, std::string_view complaint) const {
  const std::string name = Quoted(names_[column]);
  return WithPeerMessage(Invalid(file_.string(), ": line ", Line(row), ", column ", name, ": ",
                                 Quoted(Cell(column, row)), " ", complaint),
                         absl::StrCat("a value in column ", name, " ", complaint));
}

std::optional<size_t> FindName(std::span<const std::string> names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    const auto alike = [&](const std::string& other) {
      return absl::EqualsIgnoreCase(other, name);
    };
    if (std::ranges::count_if(names, alike) != 1) return std::nullopt;
    found = std::ranges::find_if(names, alike);
  }
  return found - names.begin();
}

}  // namespace cleave
