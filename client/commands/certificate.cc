#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/owner/identity.h"

namespace cleave {
namespace {

absl::Status RunCertificate(const Globals& globals, const IdentityOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<Identity> identity, options.Read());
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, ReplaceIdentity(globals.folder, identity));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(party.identity().certificate));

  const std::string card = party.card_file();
  globals.Print(
      absl::StrCat("Fingerprint: ", fingerprint, "\nSend cleaved SIGHUP, or restart it, and hand ",
                   card, " to your peers, who run: cleave -C DIR trust --replace CARD"),
      {{"fingerprint", fingerprint}, {"card", card}});
  return absl::OkStatus();
}

}  // namespace

Command CertificateCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<IdentityOptions>();
  CLI::App* app =
      parent.add_subcommand("certificate", "Replace this party's key and certificate. Models stay");
  options->AddTo(*app);
  return {app, [&globals, options] { return RunCertificate(globals, *options); }};
}

}  // namespace cleave
