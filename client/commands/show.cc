#include <memory>

#include "client/commands/command.h"
#include "client/commands/table_flags.h"
#include "core/base/status.h"
#include "core/data/sources/remote.h"
#include "core/party/folder.h"
#include "core/views/profile.h"

namespace cleave {
namespace {

struct ShowOptions {
  std::string table;
  ReadingFlags reading;
};

// A registered dataset takes precedence over a file of the same name.
absl::StatusOr<DatasetSource> FindSource(const Globals& globals, const std::string& table) {
  const absl::StatusOr<PartyFolder> party = PartyFolder::Open(globals.folder);
  if (!party.ok() && globals.folder_given) return party.status();
  if (!party.ok()) return DatasetSource{table};
  absl::StatusOr<DatasetSource> source = party->datasets().Source(table);
  if (std::error_code error; !source.ok() && (IsRemote(table) || exists(Path(table), error)))
    return DatasetSource{table};
  return source;
}

absl::Status RunShow(const Globals& globals, const ShowOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const DatasetSource source, FindSource(globals, options.table));
  ABSL_ASSIGN_OR_RETURN(const TableOptions reading, options.reading.Over(source.options));
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset, ReadForProfile(source.file, reading));
  const TableProfile profile = TableProfile::Of(dataset);
  globals.Print(ProfileText(dataset, profile), ProfileJson(dataset, profile));
  return absl::OkStatus();
}

}  // namespace

Command DatasetShowCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<ShowOptions>();
  CLI::App* app = parent.get_subcommand("dataset")->add_subcommand(
      "show", "Profile a table: types, missing values, repeats and the shapes of its ids");
  app->add_option("TABLE", options->table, "A name from `dataset add`, or any file or folder")
      ->required();
  options->reading.AddTo(*app, false);
  return {app, [&globals, options] { return RunShow(globals, *options); }};
}

}  // namespace cleave
