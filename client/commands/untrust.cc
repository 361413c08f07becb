#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/owner/trust.h"

namespace cleave {

Command UntrustCommand(CLI::App& parent, const Globals& globals) {
  const auto peer = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand("untrust", "Remove a peer and its grants. Models stay");
  app->add_option("PEER", *peer, "The name on its card")->required();
  return {app, [&globals, peer]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
            ABSL_RETURN_IF_ERROR(UntrustPeer(party, *peer));
            globals.Print(absl::StrCat(party.name(), " no longer trusts ", *peer,
                                       ", whose grants are revoked."),
                          {{"name", *peer}});
            return absl::OkStatus();
          }};
}

}  // namespace cleave
