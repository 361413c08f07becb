#include <algorithm>
#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/data/csv.h"
#include "core/party/party.h"
#include "core/random/key.h"

namespace cleave {
namespace {

struct MockOptions {
  std::string peer;
  std::string dataset;
  std::string ids;
  std::string output;
};

std::string MockCsv(const Dataset& own, const v1::GrantedDataset& granted) {
  std::vector<std::string> cells = {own.id_column()};
  for (const v1::GrantedColumn& column : granted.columns()) cells.push_back(column.name());
  std::string csv;
  AppendCsvLine(cells, csv);
  std::vector<uint16_t> draws(granted.columns_size());
  for (const int64_t row : own.rows_by_id()) {
    Key(0).Fold(own.Id(row)).Fill(std::as_writable_bytes(std::span(draws)));
    cells = {std::string(own.Id(row))};
    for (int i = 0; i < granted.columns_size(); ++i) {
      const bool text = granted.columns(i).type() == v1::COLUMN_TYPE_TEXT;
      cells.push_back(text ? std::string(1, "abcd"[draws[i] % 4])
                           : absl::StrCat(draws[i] % 1000 / 10.0));
    }
    AppendCsvLine(cells, csv);
  }
  return csv;
}

absl::Status RunMock(const Globals& globals, const MockOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const Dataset own, At("--ids", party.registry().ReadDataset(options.ids)));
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
  // It holds this party's real ids.
  ABSL_RETURN_IF_ERROR(WriteFile(options.output, MockCsv(own, *granted), Readers::kOwner));
  const int64_t rows = std::ssize(own.rows_by_id());
  globals.PrintWritten(
      absl::StrCat("Wrote ", Counted(rows, "row"), " of made-up values to ", options.output, "."),
      {{"file", options.output}, {"rows", rows}});
  return absl::OkStatus();
}

}  // namespace

Command DatasetMockCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<MockOptions>();
  CLI::App* app = parent.get_subcommand("dataset")->add_subcommand(
      "mock", "Make a stand-in for a table that a peer has granted, to rehearse with");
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
