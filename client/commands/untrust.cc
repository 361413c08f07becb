#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/party/party.h"

namespace cleave {

Command UntrustCommand(CLI::App& parent, const Globals& globals) {
  const auto peer = std::make_shared<std::string>();
  CLI::App* app = parent.add_subcommand("untrust", "Remove a peer and its grants. Models stay");
  app->add_option("PEER", *peer, "The name on its card")->required();
  return {app, [&globals, peer]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
            ABSL_RETURN_IF_ERROR(party.registry().Untrust(*peer));
            ABSL_RETURN_IF_ERROR(party.audit().RecordOwner("untrust", "", "", *peer));
            globals.Print(absl::StrCat(party.name(), " no longer trusts ", *peer,
                                       ", whose grants are revoked."),
                          {{"name", *peer}});
            return absl::OkStatus();
          }};
}

}  // namespace cleave
