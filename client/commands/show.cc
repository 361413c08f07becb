#include <memory>

#include "absl/strings/str_join.h"

#include "client/commands/command.h"
#include "client/commands/table_flags.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/profile.h"
#include "core/party/party.h"

namespace cleave {
namespace {

struct ShowOptions {
  std::string table;
  ReadingFlags reading;
};

// A registered name comes before a file of that name.
absl::StatusOr<DatasetSource> FindSource(const Globals& globals, const std::string& table) {
  const absl::StatusOr<Party> party = Party::Open(globals.folder);
  if (!party.ok() && globals.folder_given) return party.status();
  if (!party.ok()) return DatasetSource{table};
  absl::StatusOr<DatasetSource> source = party->registry().Source(table);
  if (std::error_code error; !source.ok() && exists(Path(table), error))
    return DatasetSource{table};
  return source;
}

std::string ValuesText(const ColumnProfile& column) {
  if (column.type != ColumnType::kText) {
    const bool lengths = column.type == ColumnType::kList && !column.values.empty();
    return absl::StrJoin(column.values, " to ") + (lengths ? " long" : "");
  }
  return absl::StrJoin(column.values, ", ", [](std::string* out, const std::string& value) {
    *out += Quoted(Shortened(value, 20));
  });
}

// `repeats` are the rows beyond the first of each id.
std::string ProfileText(const Dataset& dataset, int64_t repeats,
                        std::span<const ColumnProfile> columns,
                        std::span<const std::string> notes) {
  const Table& table = dataset.table();
  std::vector<std::vector<std::string>> lines = {{"COLUMN", "TYPE", "GAPS", "DISTINCT", "VALUES"}};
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

Json ProfileJson(const Dataset& dataset, int64_t repeats, std::span<const ColumnProfile> columns,
                 std::span<const std::string> notes) {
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

absl::Status RunShow(const Globals& globals, const ShowOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, FindSource(globals, options.table));
  ABSL_ASSIGN_OR_RETURN(TableOptions reading, options.reading.Over(source.options));
  // Repeats are among what it shows, whatever a job would do with them.
  reading.repeats = Repeats::kMany;
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, Dataset::Read("", source.file, reading));
  std::vector<std::string> notes = dataset.notes();
  std::vector<ColumnProfile> columns;
  for (size_t i = 0; i < dataset.table().names().size(); ++i) {
    columns.push_back(Profile(dataset.table().column(i)));
    notes.push_back(InfinitiesNote(dataset.table().column(i)));
  }
  std::erase(notes, "");
  const Rows& rows = dataset.rows_by_key();
  const int64_t repeats = std::ssize(rows) - std::ssize(dataset.OnePerKey(rows));
  globals.Print(ProfileText(dataset, repeats, columns, notes),
                ProfileJson(dataset, repeats, columns, notes));
  return absl::OkStatus();
}

}  // namespace

Command DatasetShowCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App* app = parent.get_subcommand("dataset")->add_subcommand(
      "show", "Profile a table: types, gaps, repeats and the shapes of its ids");
  app->add_option("TABLE", options->table, "A name from `dataset add`, or any file or folder")
      ->required();
  options->reading.AddTo(*app, false);
  return {app, [&globals, options] { return RunShow(globals, *options); }};
}

}  // namespace cleave
