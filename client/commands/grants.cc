#include <memory>

#include "absl/strings/str_join.h"

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/party/folder.h"
#include "core/views/grant.h"
#include "core/views/offer.h"

namespace cleave {
namespace {

absl::Status ListOwnGrants(const Globals& globals) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, party.grants().List());
  std::vector<std::string> lines;
  Json list = Json::array();
  for (const Grant& grant : grants) {
    ABSL_ASSIGN_OR_RETURN(const Released released, party.releases().Of(grant));
    lines.push_back(GrantText(grant) + ReleasedText(grant, released));
    list.push_back(GrantJson(grant, released));
  }
  globals.Print(lines.empty() ? "This party has granted nothing." : absl::StrJoin(lines, "\n"),
                list);
  return absl::OkStatus();
}

absl::Status ListPeersGrants(const Globals& globals, const std::string& peer) {
  ABSL_ASSIGN_OR_RETURN(const Admin admin, Admin::Connect(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const v1::Offer offer, admin.DescribePeer(peer));
  globals.Print(OfferText(peer, offer), OfferJson(offer));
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
