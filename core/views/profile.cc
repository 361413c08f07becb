#include "core/views/profile.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "core/base/text.h"
#include "core/data/events/timeline.h"

namespace cleave {

std::string ValuesText(const ColumnProfile& column) {
  if (column.type != ColumnType::kText) {
    const bool lengths = column.type == ColumnType::kList && !column.values.empty();
    return absl::StrJoin(column.values, " to ") + (lengths ? " long" : "");
  }
  return absl::StrJoin(column.values, ", ", [](std::string* out, const std::string& value) {
    *out += Quoted(Shortened(value, 20));
  });
}

absl::StatusOr<Dataset> ReadForProfile(const Path& file, TableOptions options) {
  options.repeats = Repeats::kMany;
  return Dataset::Read("", file, options);
}

TableProfile TableProfile::Of(const Dataset& dataset) {
  std::vector<std::string> notes = dataset.notes();
  std::vector<ColumnProfile> columns;
  for (size_t i = 0; i < dataset.table().names().size(); ++i) {
    columns.push_back(Profile(dataset.table().column(i)));
    std::ranges::copy(columns.back().notes, std::back_inserter(notes));
  }
  const Rows& rows = dataset.rows_by_key();
  const int64_t repeats = std::ssize(rows) - std::ssize(dataset.OnePerKey(rows));
  if (const Timeline* const timeline = dataset.timeline()) {
    notes.push_back(absl::StrCat("It holds ", Counted(std::ssize(timeline->events()), "event"),
                                 ", at the times in ", Quoted(timeline->time_column()), "."));
  }
  return {repeats, std::move(columns), std::move(notes)};
}

std::string ProfileText(const Dataset& dataset, const TableProfile& profile) {
  const auto& [repeats, columns, notes] = profile;
  const Table& table = dataset.table();
  std::vector<std::vector<std::string>> lines = {
      {"COLUMN", "TYPE", "MISSING", "DISTINCT", "VALUES"}};
  for (const ColumnProfile& column : columns) {
    lines.push_back({column.name, std::string(TypeName(column.type)), WithCommas(column.gaps),
                     WithCommas(column.distinct), ValuesText(column)});
  }
  std::string text = absl::StrCat(
      table.path().string(), ": ", Counted(table.rows(), "row"), "\nIds in ",
      Listed(dataset.ids().names()), ": ", WithCommas(std::ssize(dataset.rows_by_key()) - repeats),
      " different, ", Counted(repeats, "repeat"), ", ", WithCommas(dataset.blank_rows()),
      " blank\n", dataset.KeyShapesText(), "\n\n", Aligned(lines));
  for (const std::string& note : notes) absl::StrAppend(&text, "\nNote: ", note);
  for (const ColumnProfile& column : columns) {
    if (!column.problem.empty()) absl::StrAppend(&text, "\nProblem: ", column.problem);
  }
  return text;
}

Json ProfileJson(const Dataset& dataset, const TableProfile& profile) {
  const auto& [repeats, columns, notes] = profile;
  Json shapes = Json::object();
  for (const auto& [shape, count] : dataset.KeyShapes()) shapes[shape] = count;
  Json json = {{"file", dataset.table().path().string()},
               {"rows", dataset.table().rows()},
               {"ids",
                {{"columns", dataset.ids().names()},
                 {"distinct", std::ssize(dataset.rows_by_key()) - repeats},
                 {"repeats", repeats},
                 {"blank", dataset.blank_rows()},
                 {"shapes", shapes}}},
               {"columns", Json::array()},
               {"notes", notes}};
  for (const ColumnProfile& column : columns) {
    json["columns"].push_back({{"name", column.name},
                               {"type", TypeName(column.type)},
                               {"gaps", column.gaps},
                               {"infinite", column.infinite},
                               {"distinct", column.distinct},
                               {"values", column.values}});
    if (!column.problem.empty()) json["columns"].back()["problem"] = column.problem;
  }
  return json;
}

}  // namespace cleave
