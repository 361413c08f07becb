#include <memory>

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/party/party.h"

namespace cleave {
namespace {

struct TrustOptions {
  std::string card;
  bool replace = false;
};

absl::Status RunTrust(const Globals& globals, const TrustOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(const Card card, ReadCard(options.card));
  if (card.name == party.name()) {
    return Invalid(options.card, ": this card is for ", card.name, ", which is this party's own ",
                   "name. Trust the card that the other party sent you.");
  }
  ABSL_RETURN_IF_ERROR(At(
      options.card, party.registry().Trust(card, options.replace ? Replace::kYes : Replace::kNo)));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(card.certificate));
  globals.Print(absl::StrCat(party.name(), " trusts ", card.name,
                             card.address.empty() ? "" : " at " + card.address,
                             ".\nFingerprint: ", fingerprint),
                {{"name", card.name}, {"address", card.address}, {"fingerprint", fingerprint}});
  return absl::OkStatus();
}

}  // namespace

Command TrustCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<TrustOptions>();
  CLI::App* app =
      parent.add_subcommand("trust", "Pin a peer's certificate and address. Both sides run it");
  app->add_option("CARD", options->card, "The peer's card.yaml")->required();
  app->add_flag("--replace", options->replace, "Accept a new certificate for a known name");
  return {app, [&globals, options] { return RunTrust(globals, *options); }};
}

}  // namespace cleave
