// A leader's connections to its partners.
#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>

#include "core/party/card.h"
#include "core/party/party.h"
#include "server/grpc_link.h"

namespace cleave {

// The card of a partner to be. INVALID_ARGUMENT or NOT_FOUND: it is not trusted, or has no address.
absl::StatusOr<Card> PartnerCard(const Party& party, const std::string& name);

// One link, for a conversation that outlasts a call. It fails as WithPartners does.
absl::StatusOr<std::unique_ptr<GrpcLink>> DialPartner(const Party& party, const Card& partner,
                                                      const std::stop_token& stop);

// Hears of each partner that has ended its side of a conversation, as Link::Close tells.
using Closed = std::function<void(const std::string& partner)>;

// Dials all `partners` at once, runs `protocol` over the links, and closes them with its result.
// A stop cancels the links. One that falls silent fails them all, and `silent` hears of it at once.
// Within seconds, an error names a partner that is unreachable
// (UNAVAILABLE), whose certificate is not trusted here (UNAUTHENTICATED), or that does not trust
// this party's (PERMISSION_DENIED).
absl::Status WithPartners(const Party& party, std::span<const Card> partners,
                          const std::stop_token& stop,
                          const std::function<absl::Status(Links)>& protocol,
                          const Closed& closed = nullptr,
                          const Silence::Listener& silent = nullptr);

}  // namespace cleave
