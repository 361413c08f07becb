#include "core/party/peer_store.h"

#include "core/base/status.h"
#include "core/party/certificate.h"

namespace cleave {

absl::Status PeerStore::Put(const Card& card, Replace replace) const {
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(card.certificate));
  ABSL_ASSIGN_OR_RETURN(
      const auto clashes,
      database_.Run("SELECT name FROM peers WHERE (name = ?) != (fingerprint = ?)",
                    {card.name, fingerprint}));
  for (const Database::Row& clash : clashes) {
    if (clash[0] != card.name) {
      return AlreadyExists("this certificate is pinned for ", clash[0], ", and cannot be ",
                           card.name, "'s too. Ask for the card again.");
    }
    if (replace == Replace::kNo) {
      return AlreadyExists(
          card.name, " is pinned to another certificate. ",
          "Check the fingerprint with its owner, then add --replace; its grants stay.");
    }
  }
  return database_
      .Run("INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?, ?)",
           {card.name, card.address, card.certificate, fingerprint, card.proxy})
      .status();
}

absl::Status PeerStore::Remove(std::string_view name) const {
  ABSL_RETURN_IF_ERROR(Get(name).status());
  // The grants go first, so that none is left for a later peer of this name.
  ABSL_RETURN_IF_ERROR(database_.Run("DELETE FROM grants WHERE peer = ?", {name}).status());
  return database_.Run("DELETE FROM peers WHERE name = ?", {name}).status();
}

absl::StatusOr<Card> PeerStore::Get(std::string_view name) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT address, certificate, proxy FROM peers WHERE name = ?", {name}));
  if (rows.empty())
    return UnknownName(database_, "SELECT name FROM peers", "trusted peer", name, "trust CARD");
  return Card{std::string(name), rows[0][0], rows[0][1], rows[0][2]};
}

absl::StatusOr<std::vector<std::string>> PeerStore::Names() const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run("SELECT name FROM peers ORDER BY name"));
  return FirstColumn(rows);
}

absl::StatusOr<std::string> PeerStore::Authenticate(std::string_view certificate) const {
  const std::string fingerprint = Fingerprint(certificate).value_or("none");
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT name FROM peers WHERE fingerprint = ?", {fingerprint}));
  if (rows.empty()) {
    return Error(absl::StatusCode::kUnauthenticated, "its certificate is not pinned (fingerprint ",
                 fingerprint, ").");
  }
  if (const absl::Status valid = CheckValidNow(certificate); !valid.ok()) {
    return At(rows[0][0], absl::UnauthenticatedError(valid.message()));
  }
  return rows[0][0];
}

}  // namespace cleave
