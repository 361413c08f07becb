// card.yaml: what a party hands to its peers. Nothing in it is secret.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/files.h"

namespace cleave {

struct Card {
  std::string name;
  // HOST:PORT. Empty for a party that opens no port.
  std::string address;
  // In PEM.
  std::string certificate;
  // HOST:PORT of an HTTP proxy through which to reach the party, or empty. Whoever trusts the card
  // chooses it, and it is never in the file.
  std::string proxy;
  // The certificate that the party is about to use, if that is pinned too. It is never in the file.
  std::string next_certificate;
  // The addresses of the party's replicas, which only score. `address` is its primary's.
  std::vector<std::string> replicas;
  // Which of its daemons is meant: 0 for the primary, and then the replicas. It is never stored.
  size_t daemon = 0;

  // The card with that `daemon`.
  Card OfDaemon(size_t number) const;
  // That daemon's address. Empty if it has none.
  std::string Dialled() const;

  // Whether this PEM certificate is one of the two.
  bool Pins(std::string_view shown) const;
};

// The file is from another organisation, and untrusted.
absl::StatusOr<Card> ReadCard(const Path& file);

std::string FormatCard(const Card& card);

}  // namespace cleave
