#include "core/owner/trust.h"

#include <memory>

#include "absl/strings/strip.h"

#include "client/commands/command.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

struct TrustOptions {
  std::string card;
  std::string proxy;
  bool replace = false;
  bool next = false;
};

absl::Status RunTrust(const Globals& globals, const TrustOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const PartyFolder party, PartyFolder::Open(globals.folder));
  ABSL_ASSIGN_OR_RETURN(Card card, ReadCard(options.card));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(card.certificate));
  if (options.next) {
    ABSL_RETURN_IF_ERROR(At(options.card, TrustNextCertificate(party, card)));
    globals.Print(absl::StrCat(party.name(), " also trusts the next certificate of ", card.name,
                               ".\nFingerprint: ", fingerprint),
                  {{"name", card.name}, {"next_fingerprint", fingerprint}});
    return absl::OkStatus();
  }
  std::optional<std::string> proxy;
  if (options.proxy == "none") {
    proxy = "";
  } else if (!options.proxy.empty()) {
    proxy = absl::StripSuffix(absl::StripPrefix(options.proxy, "http://"), "/");
    ABSL_RETURN_IF_ERROR(At("--proxy", CheckAddress(*proxy)));
  }
  ABSL_ASSIGN_OR_RETURN(
      card, At(options.card,
               TrustPeer(party, card, proxy, options.replace ? Replace::kYes : Replace::kNo)));
  globals.Print(
      absl::StrCat(
          party.name(), " trusts ", card.name, card.address.empty() ? "" : " at " + card.address,
          card.replicas.empty() ? "" : ", with replicas at " + Listed(card.replicas, kMostReplicas),
          card.proxy.empty() ? "" : ", through the proxy " + card.proxy,
          ".\nFingerprint: ", fingerprint),
      {{"name", card.name},
       {"address", card.address},
       {"replicas", card.replicas},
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
  app->add_flag("--next", options->next,
                "Pin a known peer's next certificate beside its current one")
      ->excludes("--replace", "--proxy");
  return {app, [&globals, options] { return RunTrust(globals, *options); }};
}

}  // namespace cleave
