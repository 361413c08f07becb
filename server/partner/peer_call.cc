#include "server/partner/peer_call.h"

#include <utility>

#include "core/base/status.h"

namespace cleave {

void PeerCall::WatchAccess(std::vector<AccessRequest> requests, const Encryption& encryption) {
  watch.Add([&folder = party, requests = std::move(requests)] {
    for (const AccessRequest& request : requests) {
      if (CauseOf(folder.grants().Allow(request).status()) != Cause::kDenied) continue;
      return Shareable(Error(Cause::kDenied, "the owner's grant of ", request.dataset,
                             " was revoked, was narrowed or expired while this was running."));
    }
    return absl::OkStatus();
  });
  // Masks rest on the keys of the other partners.
  for (const std::string& partner : encryption.partners) {
    if (const absl::StatusOr<Card> card = party.peers().Get(partner); card.ok())
      watch.Add(PinnedKeyCheck(party, partner, card->certificate));
  }
}

}  // namespace cleave
