#include "core/data/events/own_rows.h"

#include "absl/container/flat_hash_map.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/events/timeline.h"
#include "core/data/events/times.h"
#include "core/data/names.h"

namespace cleave {

absl::StatusOr<Dataset> SummariseOwnRows(const EventSummariser& events, const std::string& as_of,
                                         int64_t now, std::span<const std::string> kept) {
  const Dataset& dataset = events.dataset();
  const Table& table = dataset.table();
  std::optional<Column> dated;
  if (as_of != kAsOfNow) {
    ABSL_ASSIGN_OR_RETURN(const size_t position, dataset.Find(as_of, "as_of"));
    dated = table.column(position);
  }
  Rows candidates;
  for (int64_t row = 0; row < table.rows(); ++row) {
    if (dataset.forgotten_rows() > 0 && dataset.RowsOf(dataset.Key(row)).empty()) continue;
    if (dataset.timeline()->PersonOf(row) >= 0 && !(dated && (*dated)[row].is_gap()))
      candidates.push_back(row);
  }
  if (candidates.empty())
    return Invalid("as_of: ", table.path().string(), ": column ", Quoted(as_of), " is empty.");
  ABSL_ASSIGN_OR_RETURN(
      const std::vector<int64_t> all_times,
      dated ? ReadAsOf(dataset, as_of, candidates, "as_of") : std::vector<int64_t>());

  const std::optional<size_t> label = FindName(table.names(), kept[0]);
  const auto label_of = [&](int64_t row) { return label ? table.column(*label)[row].Text() : ""; };
  absl::flat_hash_map<std::pair<int64_t, int64_t>, size_t> places;
  Rows rows;
  std::vector<int64_t> times;
  for (const int64_t row : candidates) {
    const int64_t time = dated ? all_times[row] : now;
    const size_t place =
        places.try_emplace({dataset.timeline()->PersonOf(row), time}, rows.size()).first->second;
    if (place == rows.size()) {
      rows.push_back(row);
      times.push_back(time);
    }
    if (label_of(row).empty() || label_of(row) == label_of(rows[place])) continue;
    if (!label_of(rows[place]).empty()) {
      return table.column(label.value())
          .BadCell(row,
                   absl::StrCat("differs from the label on ", table.Where(rows[place]),
                                ", which has the same id and as_of. Keep one label for each."));
    }
    rows[place] = row;
  }
  std::vector<size_t> positions;
  for (const std::string& name : kept) {
    if (const std::optional<size_t> position = FindName(table.names(), name))
      positions.push_back(*position);
  }
  return events.At(rows, times, positions);
}

}  // namespace cleave
