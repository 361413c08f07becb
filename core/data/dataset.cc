#include "core/data/dataset.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/csv.h"

namespace cleave {

Dataset::Dataset(std::string name, Table ids, Table table)
    : name_(std::move(name)), ids_(std::move(ids)), table_(std::move(table)) {}

absl::StatusOr<Dataset> Dataset::Read(std::string name, const Path& file,
                                      std::string_view id_column) {
  const std::string unreadable = absl::StrCat("dataset ", Quoted(name), " cannot be read.");
  std::vector<std::string> notes;
  const absl::StatusOr<Table> table = ReadCsv(file, notes);
  if (!table.ok()) return WithPeerMessage(table.status(), unreadable);
  const std::optional<size_t> id = FindName(table->names(), id_column);
  if (!id) {
    return WithPeerMessage(
        Invalid(file.string(), ": the header has no id column ", Quoted(id_column), ". ",
                Suggestion(id_column, table->names()),
                " Name the id column with --id. The header must be the first line."),
        unreadable);
  }
  std::vector<size_t> others(table->names().size());
  std::iota(others.begin(), others.end(), 0);
  std::erase(others, *id);

  Dataset dataset(std::move(name), table->Select({&*id, 1}), table->Select(others));
  dataset.notes_ = std::move(notes);
  ABSL_RETURN_IF_ERROR(dataset.IndexIds());
  return dataset;
}

absl::Status Dataset::IndexIds() {
  for (int64_t row = 0; row < table_.rows(); ++row) {
    if (!Id(row).empty()) rows_by_id_.push_back(row);
  }
  if (rows_by_id_.empty()) {
    return WithPeerMessage(Invalid(table_.file().string(), ": column ", Quoted(id_column()),
                                   " is empty. Name the id column with --id."),
                           absl::StrCat("dataset ", Quoted(name_), " has no ids."));
  }
  if (const int64_t blank = table_.rows() - std::ssize(rows_by_id_); blank > 0) {
    notes_.push_back(absl::StrCat("Left out for a blank id: ", Counted(blank, "row"), "."));
  }
  std::ranges::stable_sort(rows_by_id_, {}, [&](int64_t row) { return Id(row); });

  int64_t repeats = 0;
  std::pair<int64_t, int64_t> first = {0, table_.rows()};
  for (size_t i = 1; i < rows_by_id_.size(); ++i) {
    if (Id(rows_by_id_[i]) != Id(rows_by_id_[i - 1])) continue;
    ++repeats;
    if (rows_by_id_[i] < first.second) first = {rows_by_id_[i - 1], rows_by_id_[i]};
  }
  if (repeats == 0) return absl::OkStatus();
  return WithPeerMessage(
      Invalid(table_.file().string(), ": line ", table_.Line(first.second), ": the id ",
              Quoted(Id(first.second)), " is repeated from line ", table_.Line(first.first), " (",
              Counted(repeats, "repeat"), " in column ", Quoted(id_column()),
              "). Keep one row for each id, or name another id column with --id."),
      absl::StrCat("dataset ", Quoted(name_), " has repeated ids. It needs one row for each."));
}

absl::StatusOr<size_t> Dataset::Column(std::string_view column, std::string_view place) const {
  if (const std::optional<size_t> found = FindName(table_.names(), column)) return *found;
  const std::string complaint =
      column == id_column()
          ? absl::StrCat(" has ", Quoted(column), " as its id column. Name another column.")
          : absl::StrCat(" has no column ", Quoted(column), ". ",
                         Suggestion(column, table_.names()));
  return WithPeerMessage(Invalid(place, ": ", table_.file().string(), complaint),
                         absl::StrCat(place, ": dataset ", Quoted(name_), complaint));
}

Dataset Dataset::Restrict(std::span<const std::string> columns) const {
  std::vector<size_t> kept;
  for (size_t i = 0; i < table_.names().size(); ++i) {
    if (std::ranges::find(columns, table_.names()[i]) != columns.end()) kept.push_back(i);
  }
  Dataset restricted = *this;
  restricted.table_ = table_.Select(kept);
  return restricted;
}

}  // namespace cleave
