#include "core/party/peer_store.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "core/base/status.h"
#include "core/party/certificate.h"
#include "core/party/lookup_keys.h"

namespace cleave {
namespace {

absl::Status PinnedForAnother(const std::string& holder, const Card& card) {
  return AlreadyExists("this certificate is pinned for ", holder, ", and cannot be ", card.name,
                       "'s too. Ask for the card again.");
}

}  // namespace

// A next pin names the fingerprint that it replaces, and so lapses with that pin, even if an
// earlier release removes it.
absl::StatusOr<std::string> PeerStore::HolderOf(const std::string& fingerprint) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT name FROM peers WHERE fingerprint IN "
                    "(?1, (SELECT replaces FROM next_certificates WHERE fingerprint = ?1))",
                    {fingerprint}));
  return rows.empty() ? "" : rows[0][0];
}

absl::Status PeerStore::DropNext(std::string_view name) const {
  return database_
      .Run(
          "DELETE FROM next_certificates WHERE replaces = (SELECT fingerprint FROM peers WHERE "
          "name = ?)",
          {name})
      .status();
}

absl::Status PeerStore::PutNext(const Card& card) const {
  ABSL_ASSIGN_OR_RETURN(const Card known, Get(card.name));
  ABSL_ASSIGN_OR_RETURN(const std::string current, Fingerprint(known.certificate));
  ABSL_ASSIGN_OR_RETURN(const std::string next, Fingerprint(card.certificate));
  if (next == current) {
    return Invalid("this is ", card.name, "'s current card. Ask for the one that ",
                   "`cleave certificate --next` wrote.");
  }
  ABSL_ASSIGN_OR_RETURN(const std::string holder, HolderOf(next));
  if (!holder.empty() && holder != card.name) return PinnedForAnother(holder, card);
  return database_
      .Run("INSERT OR REPLACE INTO next_certificates VALUES (?, ?, ?)",
           {current, card.certificate, next})
      .status();
}

absl::Status PeerStore::Put(const Card& card, Replace replace) const {
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(card.certificate));
  ABSL_ASSIGN_OR_RETURN(const std::string holder, HolderOf(fingerprint));
  if (!holder.empty() && holder != card.name) return PinnedForAnother(holder, card);
  const absl::StatusOr<Card> known = Get(card.name);
  if (!known.ok() && !absl::IsNotFound(known.status())) return known.status();
  if (known.ok() && holder.empty() && replace == Replace::kNo) {
    return AlreadyExists(
        card.name, " is pinned to another certificate. ",
        "Check the fingerprint with its owner, then add --replace; its grants stay.");
  }
  if (known.ok() &&
      (replace == Replace::kYes || Fingerprint(known->certificate).value_or("") != fingerprint))
    ABSL_RETURN_IF_ERROR(DropNext(card.name));
  ABSL_RETURN_IF_ERROR(database_
                           .Run("INSERT OR REPLACE INTO peer_replicas VALUES (?, ?)",
                                {card.name, absl::StrJoin(card.replicas, " ")})
                           .status());
  return database_
      .Run("INSERT OR REPLACE INTO peers VALUES (?, ?, ?, ?, ?)",
           {card.name, card.address, card.certificate, fingerprint, card.proxy})
      .status();
}

absl::Status PeerStore::Remove(std::string_view name) const {
  ABSL_RETURN_IF_ERROR(Get(name).status());
  // The grants go first, so that none is left for a later peer of this name.
  ABSL_RETURN_IF_ERROR(database_.Run("DELETE FROM grants WHERE peer = ?", {name}).status());
  ABSL_RETURN_IF_ERROR(LookupKeys(database_).DestroyAll({.peer = std::string(name)}));
  ABSL_RETURN_IF_ERROR(DropNext(name));
  ABSL_RETURN_IF_ERROR(database_.Run("DELETE FROM peer_replicas WHERE name = ?", {name}).status());
  return database_.Run("DELETE FROM peers WHERE name = ?", {name}).status();
}

absl::StatusOr<Card> PeerStore::Get(std::string_view name) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run(
          "SELECT address, peers.certificate, proxy, next.certificate, addresses FROM peers "
          "LEFT JOIN next_certificates AS next ON next.replaces = peers.fingerprint "
          "LEFT JOIN peer_replicas USING (name) WHERE name = ?",
          {name}));
  if (rows.empty())
    return UnknownName(database_, "SELECT name FROM peers", "trusted peer", name, "trust CARD");
  return Card{std::string(name), rows[0][0], rows[0][1],
              rows[0][2],        rows[0][3], absl::StrSplit(rows[0][4], ' ', absl::SkipEmpty())};
}

absl::StatusOr<std::vector<std::string>> PeerStore::Names() const {
  ABSL_ASSIGN_OR_RETURN(const auto rows, database_.Run("SELECT name FROM peers ORDER BY name"));
  return FirstColumn(rows);
}

absl::StatusOr<std::string> PeerStore::Authenticate(std::string_view certificate) const {
  const std::string fingerprint = Fingerprint(certificate).value_or("none");
  ABSL_ASSIGN_OR_RETURN(std::string name, HolderOf(fingerprint));
  if (name.empty()) {
    return Error(absl::StatusCode::kUnauthenticated, "its certificate is not pinned (fingerprint ",
                 fingerprint, ").");
  }
  if (const absl::Status valid = CheckValidNow(certificate); !valid.ok()) {
    return At(name, absl::UnauthenticatedError(valid.message()));
  }
  return name;
}

}  // namespace cleave
