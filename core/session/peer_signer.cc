#include "core/session/peer_signer.h"

#include "core/base/status.h"

namespace cleave {

PeerSigner SignerFor(const PartyFolder& party) {
  const auto sign = [&party](std::string_view message) { return Sign(party.identity(), message); };
  const auto verify = [&party](const std::string& peer, std::string_view message,
                               std::string_view signature) -> absl::Status {
    const absl::StatusOr<Card> card = party.peers().Get(peer);
    if (!card.ok() && !absl::IsNotFound(card.status())) return card.status();
    if (card.ok() && Signed(card->certificate, message, signature)) return absl::OkStatus();
    return Shareable(Refused("the key that was relayed for ", peer, " is not signed as ",
                             party.name(), "'s card of it says. Have them exchange cards again."));
  };
  return {party.name(), sign, verify};
}

}  // namespace cleave
