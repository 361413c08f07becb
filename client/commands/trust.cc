#include <memory>

#include "absl/strings/strip.h"

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/party/party.h"

namespace cleave {
namespace {

struct TrustOptions {
  std::string card;
  std::string proxy;
  bool replace = false;
};

absl::Status RunTrust(const Globals& globals, const TrustOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(Card card, ReadCard(options.card));
  if (card.name == party.name()) {
    return Invalid(options.card, ": this card is for ", card.name, ", which is this party's own ",
                   "name. Trust the card that the other party sent you.");
  }
  if (options.proxy.empty()) {
    card.proxy = party.registry().Peer(card.name).value_or(Card()).proxy;
  } else if (options.proxy != "none") {
    card.proxy = absl::StripSuffix(absl::StripPrefix(options.proxy, "http://"), "/");
    ABSL_RETURN_IF_ERROR(At("--proxy", CheckAddress(card.proxy)));
  }
  ABSL_RETURN_IF_ERROR(At(
      options.card, party.registry().Trust(card, options.replace ? Replace::kYes : Replace::kNo)));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(card.certificate));
  ABSL_RETURN_IF_ERROR(
      party.audit().RecordOwner("trust", "", "", absl::StrCat(card.name, " ", fingerprint)));
  globals.Print(absl::StrCat(party.name(), " trusts ", card.name,
                             card.address.empty() ? "" : " at " + card.address,
                             card.proxy.empty() ? "" : ", through the proxy " + card.proxy,
                             ".\nFingerprint: ", fingerprint),
                {{"name", card.name},
                 {"address", card.address},
                 {"proxy", card.proxy},
                 {"fingerprint", fingerprint}});
  return absl::OkStatus();
}

}  // namespace

Command TrustCommand(CLI::App& parent, const Globals& globals) {
  const auto options = std::make_shared<TrustOptions>();
  CLI::App* app =
      parent.add_subcommand("trust", "Pin a peer's certificate and address. Both sides run it");
  app->add_option("CARD", options->card, "The peer's card.yaml")->required();
  app->add_flag("--replace", options->replace, "Accept a new certificate for a known name");
  app->add_option("--proxy", options->proxy,
                  "An HTTP proxy to dial it through. It stays until you give `none`")
      ->type_name("HOST:PORT");
  return {app, [&globals, options] { return RunTrust(globals, *options); }};
}

}  // namespace cleave
