#include <algorithm>
#include <memory>

#include "absl/time/civil_time.h"

#include "client/commands/command.h"
#include "core/base/key.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/formats/csv.h"
#include "core/party/folder.h"

namespace cleave {
namespace {

struct MockOptions {
  std::string peer;
  std::string dataset;
  std::string ids;
  std::string output;
};

std::string MockCell(v1::ColumnType type, uint16_t draw) {
  if (type == v1::COLUMN_TYPE_TEXT) return {"abcd"[draw % 4]};
  if (type == v1::COLUMN_TYPE_DATE)
    return absl::FormatCivilTime(absl::CivilDay(2020) + draw % 1000);
  return absl::StrCat(draw % 1000 / 10.0);
}

// A column of lists becomes a column for each of its positions. `rows` have different ids.
absl::StatusOr<std::string> MockCsv(const Dataset& own, const Rows& rows,
                                    const v1::GrantedDataset& granted) {
  constexpr int64_t kMostColumns = 100'000;
  std::vector<std::string> cells = own.ids().names();
  std::vector<v1::ColumnType> types;
  for (const v1::GrantedColumn& column : granted.columns()) {
    const bool list = column.type() == v1::COLUMN_TYPE_LIST;
    for (int64_t i = 0; i < (list ? column.length() : 1); ++i) {
      cells.push_back(list ? absl::StrCat(column.name(), "_", i) : column.name());
      types.push_back(column.type());
      if (std::ssize(types) > kMostColumns) {
        return Refused(Quoted(granted.name()), " has over ", Counted(kMostColumns, "value"),
                       " in a row, which is too many to make up.");
      }
    }
  }
  std::string csv;
  AppendCsvLine(cells, csv);
  const size_t ids = own.ids().names().size();
  std::vector<uint16_t> draws(types.size());
  for (const int64_t row : rows) {
    Key(0).Fold(own.Key(row)).Fill(std::as_writable_bytes(std::span(draws)));
    for (size_t i = 0; i < ids; ++i) cells[i] = own.ids().column(i)[row].word;
    for (size_t i = 0; i < types.size(); ++i) cells[ids + i] = MockCell(types[i], draws[i]);
    AppendCsvLine(cells, csv);
  }
  return csv;
}

absl::Status RunMock(const Globals& globals, const MockOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const Dataset own, At("--ids", party.datasets().Read(options.ids)));
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const v1::Offer offer, admin.DescribePeer(options.peer));
  const auto granted =
      std::ranges::find(offer.datasets(), options.dataset, &v1::GrantedDataset::name);
  if (granted == offer.datasets().end()) {
    return Refused(options.peer, " has not granted ", Quoted(options.dataset),
                   " to this party. See: cleave -C DIR grants ", options.peer);
  }
  if (granted->unreadable())
    return Refused(options.peer, " cannot read ", options.dataset, " just now. Ask its owner.");
  const Rows ids = own.OnePerKey(own.rows_by_key());
  ABSL_ASSIGN_OR_RETURN(const std::string csv, MockCsv(own, ids, *granted));
  // The file holds this party's real ids.
  ABSL_RETURN_IF_ERROR(WriteFile(options.output, csv, Readers::kOwner));
  const int64_t rows = std::ssize(ids);
  globals.PrintWritten(
      absl::StrCat("Wrote ", Counted(rows, "row"), " of made-up values to ", options.output, "."),
      {{"file", options.output}, {"rows", rows}});
  return absl::OkStatus();
}

}  // namespace

Command DatasetMockCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<MockOptions>();
  CLI::App* app = parent.get_subcommand("dataset")->add_subcommand(
      "mock", "Make a stand-in for a table that a peer has granted, to simulate with");
  app->add_option("PEER", options->peer, "The name on its card")->required();
  app->add_option("DATASET", options->dataset, "The peer's dataset")->required();
  app->add_option("--ids", options->ids, "This party's dataset, whose ids the rows get")
      ->type_name("NAME")
      ->required();
  app->add_option("-o,--out", options->output, "The CSV file to write")
      ->type_name("FILE")
      ->required();
  return {app, [&globals, options] { return RunMock(globals, *options); }};
}

}  // namespace cleave
