// The peers that this party trusts, each with its pinned certificate, and perhaps its next one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/party/card.h"
#include "core/party/named.h"

namespace cleave {

class PeerStore {
 public:
  explicit PeerStore(Database& database) : database_(database) {}

  // Pins the card's certificate, addresses and proxy. The peer's next certificate stays pinned only
  // if its current one is unchanged and `replace` is kNo. ALREADY_EXISTS: the name is pinned to
  // other certificates and `replace` is kNo, or the certificate is another peer's.
  absl::Status Put(const Card& card, Replace replace) const;
  // Pins the card's certificate as a trusted peer's next one, in place of any earlier such pin.
  absl::Status PutNext(const Card& card) const;
  // Removes a peer's pin and its grants. NOT_FOUND: the peer is not trusted.
  absl::Status Remove(std::string_view name) const;

  // NOT_FOUND, with the command that would add it.
  absl::StatusOr<Card> Get(std::string_view name) const;
  // In order of name.
  absl::StatusOr<std::vector<std::string>> Names() const;

  // The name of the peer that this PEM certificate is pinned for.
  // UNAUTHENTICATED: it is not pinned, or is out of date.
  absl::StatusOr<std::string> Authenticate(std::string_view certificate) const;

 private:
  // The name that this fingerprint is pinned for, now or next. Empty if there is none.
  absl::StatusOr<std::string> HolderOf(const std::string& fingerprint) const;
  absl::Status DropNext(std::string_view name) const;

  Database& database_;
};

}  // namespace cleave
