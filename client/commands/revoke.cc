#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/owner/sharing.h"

namespace cleave {

Command RevokeCommand(CLI::App& parent, const Globals& globals) {
  const auto grant = std::make_shared<Grant>();
  CLI::App* app =
      parent.add_subcommand("revoke", "Take a grant back, and stop the jobs that run under it");
  app->add_option("PEER", grant->peer, "The name on its card")->required();
  app->add_option("DATASET", grant->dataset, "A name from `dataset add`")->required();
  return {app, [&globals, grant]() -> absl::Status {
            ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
            ABSL_RETURN_IF_ERROR(RevokeGrant(party, grant->peer, grant->dataset));
            globals.Print(absl::StrCat(grant->peer, " may no longer use ", grant->dataset,
                                       ". Its running jobs stop now."),
                          {{"peer", grant->peer}, {"dataset", grant->dataset}});
            return absl::OkStatus();
          }};
}

}  // namespace cleave
