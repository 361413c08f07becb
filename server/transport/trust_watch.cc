#include "server/transport/trust_watch.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "server/runtime/periodic.h"

namespace cleave {
namespace {

template <typename... Parts>
absl::Status TrustChanged(const std::string& peer, const Parts&... parts) {
  return Blame(peer, Shareable(Error(Cause::kTrustChanged, parts...)));
}

TrustCheck ExpiryCheck(const PartyFolder& party, const std::string& peer,
                       const std::string& certificate) {
  const auto end_of = [](const std::string& pem) {
    return Expiry(pem).value_or(absl::InfinitePast());
  };
  const absl::Time own = end_of(party.identity().certificate);
  const absl::Time theirs = end_of(certificate);
  return [end = std::min(own, theirs), owner = own < theirs ? party.name() : peer] {
    return absl::Now() < end ? absl::OkStatus()
                             : TrustChanged(owner, owner, "'s certificate has expired.");
  };
}

}  // namespace

TrustWatch::TrustWatch(Interruption::Listener ending)
    : thread_(Every(absl::Milliseconds(200), [this, ending = std::move(ending)] {
        for (const TrustCheck& check : checks_.Copy()) {
          const absl::Status status = Guard(check);
          if (CauseOf(status) == Cause::kDenied || CauseOf(status) == Cause::kTrustChanged)
            ending(status);
        }
      })) {}

void TrustWatch::Add(TrustCheck check) {
  checks_.With([&](std::vector<TrustCheck>& checks) { checks.push_back(std::move(check)); });
}

TrustCheck DialledPeerCheck(const PartyFolder& party, const Card& card,
                            const std::string& certificate) {
  return [&party, card, certificate,
          unexpired = ExpiryCheck(party, card.name, certificate)]() -> absl::Status {
    const absl::StatusOr<Card> pinned = party.peers().Get(card.name);
    if (absl::IsNotFound(pinned.status()))
      return TrustChanged(card.name, party.name(), " no longer trusts ", card.name, ".");
    ABSL_RETURN_IF_ERROR(pinned.status());
    if (pinned->Pins(certificate) && pinned->OfDaemon(card.daemon).Dialled() == card.Dialled() &&
        pinned->proxy == card.proxy)
      return unexpired();
    return TrustChanged(card.name, party.name(),
                        " has changed the certificate, address or proxy that it has for ",
                        card.name, ".");
  };
}

TrustCheck PinnedKeyCheck(const PartyFolder& party, const std::string& peer,
                          const std::string& certificate) {
  return [&party, peer, certificate,
          unexpired = ExpiryCheck(party, peer, certificate)]() -> absl::Status {
    const absl::StatusOr<Card> pinned = party.peers().Get(peer);
    if (absl::IsNotFound(pinned.status())) {
      return Shareable(Error(Cause::kDenied, "the owner's trust in ", peer,
                             " was revoked while this was running."));
    }
    ABSL_RETURN_IF_ERROR(pinned.status());
    if (pinned->Pins(certificate)) return unexpired();
    return TrustChanged(peer, party.name(), " now pins another certificate for ", peer, ".");
  };
}

}  // namespace cleave
