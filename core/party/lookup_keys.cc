#include "core/party/lookup_keys.h"

#include "core/base/status.h"
#include "core/party/replica/outbox.h"

namespace cleave {

absl::Status LookupKeys::Add(const LookupScope& scope, const LookupKey& key) const {
  v1::ReplicaReport report;
  v1::LookupKeyReport& copy = *report.mutable_lookup_key();
  copy.set_peer(scope.peer);
  copy.set_dataset(scope.dataset);
  copy.set_job_id(scope.job);
  copy.set_id(key.id);
  copy.set_secret(key.secret);
  copy.set_version(key.version);
  copy.set_reasons(key.reasons);
  copy.set_confirmed_millis(absl::ToUnixMillis(key.confirmed));
  return database_.Transact([&](Database& transaction) {
    const absl::Status added = LookupKeys(transaction).AddReported(copy);
    return added.ok() ? AddToOutbox(transaction, report) : added;
  });
}

absl::Status LookupKeys::AddReported(const v1::LookupKeyReport& key) const {
  ABSL_RETURN_IF_ERROR(
      database_
          .Run("INSERT OR IGNORE INTO lookup_keys VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
               {key.peer(), key.dataset(), key.job_id(), Database::Bytes{key.id()},
                Database::Bytes{key.secret()}, key.version(), int64_t{key.reasons() ? 1 : 0},
                key.confirmed_millis()})
          .status());
  return database_
      .Run(
          "DELETE FROM lookup_keys WHERE number IN (SELECT number FROM lookup_keys WHERE "
          "peer = ? AND dataset = ? AND job = ? ORDER BY number DESC LIMIT -1 OFFSET 32)",
          {key.peer(), key.dataset(), key.job_id()})
      .status();
}

absl::StatusOr<std::optional<LookupKey>> LookupKeys::Find(const LookupScope& scope,
                                                          std::string_view id) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database_.Run("SELECT key, version, reasons, confirmed FROM lookup_keys WHERE id = ? AND "
                    "peer = ? AND dataset = ? AND job = ?",
                    {Database::Bytes{id}, scope.peer, scope.dataset, scope.job}));
  if (rows.empty()) return std::nullopt;
  const Database::Row& row = rows[0];
  return LookupKey{std::string(id), row[0], row[1], row[2] == "1",
                   absl::FromUnixMillis(std::stoll(row[3]))};
}

absl::Status LookupKeys::Confirm(std::string_view id, absl::Time now) const {
  return database_
      .Run("UPDATE lookup_keys SET confirmed = ? WHERE id = ?",
           {absl::ToUnixMillis(now), Database::Bytes{id}})
      .status();
}

absl::Status LookupKeys::Destroy(std::string_view id) const {
  return database_.Run("DELETE FROM lookup_keys WHERE id = ?", {Database::Bytes{id}}).status();
}

absl::Status LookupKeys::DestroyOutdated(const LookupScope& scope, const LookupKey& kept,
                                         std::string_view replaced, absl::Time before) const {
  return database_
      .Run(
          "DELETE FROM lookup_keys WHERE peer = ? AND dataset = ? AND job = ? AND (version != ? OR "
          "reasons != ?) AND (id = ? OR confirmed < ?)",
          {scope.peer, scope.dataset, scope.job, kept.version, int64_t{kept.reasons ? 1 : 0},
           Database::Bytes{replaced}, absl::ToUnixMillis(before)})
      .status();
}

absl::Status LookupKeys::DestroyWithReasons(const std::string& peer,
                                            const std::string& dataset) const {
  return database_
      .Run("DELETE FROM lookup_keys WHERE peer = ? AND dataset = ? AND reasons", {peer, dataset})
      .status();
}

absl::Status LookupKeys::DestroyAll(const LookupScope& scope) const {
  return database_
      .Run(
          "DELETE FROM lookup_keys WHERE ? IN ('', peer) AND ? IN ('', dataset) AND ? IN ('', job)",
          {scope.peer, scope.dataset, scope.job})
      .status();
}

}  // namespace cleave
