// A leader's connections to its partners. One that opens no port has dialled this party instead.
#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>

#include "core/party/card.h"
#include "core/party/folder.h"
#include "server/transport/standby_links.h"

namespace cleave {

// The card of a partner to be, for one of its daemons. INVALID_ARGUMENT or NOT_FOUND: it is not
// trusted, or neither party listens.
absl::StatusOr<Card> PartnerCard(const PartyFolder& party, const std::string& name,
                                 size_t daemon = 0);

// How many of a partner's daemons can be asked. If it opens no port, its replicas count as one.
size_t DaemonsOf(const Card& partner);

// One link, for a conversation that outlasts a call. It fails as WithPartners does. The caller
// keeps a TrustWatch on it.
absl::StatusOr<PinnedLink> DialPartner(const PartyFolder& party, const Card& partner,
                                       const std::stop_token& stop);

// From a partner that opens no port: a link that `leader` has agreed to keep on standby.
// Cause::kIncompatible: its release cannot.
absl::StatusOr<PinnedLink> DialLeader(const PartyFolder& party, const Card& leader,
                                      const std::stop_token& stop);

// Hears of each partner that has ended its side of a conversation, as Link::Close tells.
using Closed = std::function<void(const std::string& partner)>;

// Dials all `partners` at once, runs `protocol` over the links, and closes them with its result.
// A stop cancels the links. All of them fail, and `interrupted` is called at once, if a partner
// falls silent or its pinned card changes. Cause::kUnreachable, within seconds: a partner does not
// answer (UNAVAILABLE), its certificate is not trusted here (UNAUTHENTICATED), or it does not trust
// this party's (PERMISSION_DENIED).
absl::Status WithPartners(const PartyFolder& party, std::span<const Card> partners,
                          const std::stop_token& stop,
                          const std::function<absl::Status(Links)>& protocol,
                          const Closed& closed = nullptr,
                          const Interruption::Listener& interrupted = nullptr);

}  // namespace cleave
