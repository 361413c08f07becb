// Signs and verifies what a leader relays between its partners, with the keys of the parties'
// cards.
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
  // Fails unless this party trusts `party`, and `party`'s key made `signature`.
  std::function<absl::Status(const std::string& party, std::string_view message,
                             std::string_view signature)>
      verify;
};

// Signs with the key of `party`, and verifies with the cards it trusts. `party` must outlive it.
PeerSigner SignerFor(const PartyFolder& party);

}  // namespace cleave
