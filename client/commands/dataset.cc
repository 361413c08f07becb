#include <memory>

#include "absl/strings/str_join.h"

#include "client/commands/command.h"
#include "client/commands/table_flags.h"
#include "client/console.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/owner/sharing.h"

namespace cleave {
namespace {

struct DatasetOptions {
  std::string name;
  std::string file;
  ReadingFlags reading;
  bool replace = false;
};

absl::Status RunDatasetAdd(const Globals& globals, const DatasetOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const TableOptions reading, options.reading.Over({}));
  ABSL_ASSIGN_OR_RETURN(const Dataset dataset,
                        AddDataset(party, options.name, {options.file, reading},
                                   options.replace ? Replace::kYes : Replace::kNo));
  for (const std::string& note : dataset.notes()) PrintMessage("Note: " + note);
  const Table& table = dataset.table();
  globals.Print(absl::StrCat("Added ", options.name, ": ", Counted(table.rows(), "row"), ", with ",
                             Counted(std::ssize(table.names()), "column"), " beside the id",
                             table.names().empty() ? "" : " (" + Listed(table.names()) + ")", "."),
                {{"name", options.name},
                 {"rows", table.rows()},
                 {"id", absl::StrJoin(dataset.ids().names(), ",")},
                 {"columns", table.names()},
                 {"notes", dataset.notes()}});
  return absl::OkStatus();
}

}  // namespace

Command DatasetCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<DatasetOptions>();
  CLI::App* app =
      parent
          .add_subcommand("dataset", "Register or profile a table, or make a stand-in for a peer's")
          ->require_subcommand(1)
          ->add_subcommand("add", "Check a table and name it. The file stays where it is");
  app->add_option("NAME", options->name, "What jobs and grants call it")->required();
  app->add_option("FILE", options->file, "A CSV, TSV, Parquet or Arrow file, or a folder of them")
      ->required();
  options->reading.AddTo(*app, false);
  app->add_flag("--replace", options->replace, "Point an existing name here, keeping its grants");
  return {app, [&globals, options] { return RunDatasetAdd(globals, *options); }};
}

}  // namespace cleave
