// Signatures under the keys of parties' cards, for what a leader relays between its partners.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/party/folder.h"

namespace cleave {

struct PeerSigner {
  // This party's name.
  std::string self;
  std::function<absl::StatusOr<std::string>(std::string_view message)> sign;
  // An error unless this party trusts `party`, whose key made `signature`.
  std::function<absl::Status(const std::string& party, std::string_view message,
                             std::string_view signature)>
      verify;
};

// Signs with the key of `party`, and verifies with the cards that it trusts. It refers to `party`.
PeerSigner SignerFor(const PartyFolder& party);

}  // namespace cleave
