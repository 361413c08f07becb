#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

#include "client/commands/command.h"
#include "client/grant_view.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/party/party.h"

namespace cleave {
namespace {

absl::Status ListOwnGrants(const Globals& globals) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, party.registry().Grants());
  std::vector<std::string> lines;
  Json list = Json::array();
  for (const Grant& grant : grants) {
    lines.push_back(GrantText(grant));
    list.push_back(GrantJson(grant));
  }
  globals.Print(lines.empty() ? "This party has granted nothing." : absl::StrJoin(lines, "\n"),
                list);
  return absl::OkStatus();
}

absl::Status ListPeersGrants(const Globals& globals, const std::string& peer) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const v1::Offer offer, admin.DescribePeer(peer));
  std::vector<std::string> texts;
  Json list = Json::array();
  for (const v1::GrantedDataset& dataset : offer.datasets()) {
    const std::vector<std::string> uses(dataset.uses().begin(), dataset.uses().end());
    Json columns = Json::array();
    std::vector<std::vector<std::string>> lines;
    for (const v1::GrantedColumn& column : dataset.columns()) {
      const std::string type = absl::AsciiStrToLower(
          absl::StripPrefix(v1::ColumnType_Name(column.type()), "COLUMN_TYPE_"));
      columns.push_back({{"name", column.name()}, {"type", type}});
      lines.push_back({"", column.name(), type});
      if (column.type() != v1::COLUMN_TYPE_LIST) continue;
      columns.back()["length"] = column.length();
      absl::StrAppend(&lines.back().back(), " of up to ", WithCommas(column.length()));
    }
    texts.push_back(absl::StrCat(
        dataset.name(), " (", Listed(uses), ")\n",
        dataset.unreadable() ? "  Its owner cannot read it just now." : Aligned(lines)));
    list.push_back({{"dataset", dataset.name()},
                    {"uses", uses},
                    {"columns", columns},
                    {"unreadable", dataset.unreadable()}});
  }
  globals.Print(
      texts.empty() ? peer + " has granted nothing to this party." : absl::StrJoin(texts, "\n"),
      list);
  return absl::OkStatus();
}

}  // namespace

Command GrantsCommand(CLI::App& parent, const Globals& globals) {
  const auto peer = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand(
      "grants", "List this party's grants, or the columns that a peer has granted to it");
  app->add_option("PEER", *peer, "The peer to ask");
  return {app, [&globals, peer] {
            return peer->empty() ? ListOwnGrants(globals) : ListPeersGrants(globals, *peer);
          }};
}

}  // namespace cleave
