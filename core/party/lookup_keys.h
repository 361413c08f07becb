// A partner's keys for private lookups. Each opens one encrypted table that a leader holds, which
// is of no more use once the key is destroyed. Safe from any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"

#include "core/party/database.h"

namespace cleave {

namespace v1 {
class LookupKeyReport;
}  // namespace v1

// A model, and the dataset that its leader scores from.
struct LookupScope {
  std::string peer;
  std::string dataset;
  std::string job;
};

struct LookupKey {
  std::string id;
  std::string secret;
  // Of the table that was encrypted, and whether its records have the columns' contributions.
  std::string version;
  bool reasons = false;
  // When that version was last known to be the current one.
  absl::Time confirmed;
};

class LookupKeys {
 public:
  explicit LookupKeys(Database& database) : database_(database) {}

  // Only the latest 32 of a scope are kept: each of a leader's daemons has its own.
  absl::Status Add(const LookupScope& scope, const LookupKey& key) const;
  // For one that is on its way from a replica to its primary. Call it within a transaction.
  absl::Status AddReported(const v1::LookupKeyReport& key) const;
  absl::StatusOr<std::optional<LookupKey>> Find(const LookupScope& scope,
                                                std::string_view id) const;
  absl::Status Confirm(std::string_view id, absl::Time now) const;

  absl::Status Destroy(std::string_view id) const;
  // Of the scope's keys for another version of the table, or other terms, than `kept`: the one that
  // it has `replaced`, and those that were last confirmed `before` then.
  absl::Status DestroyOutdated(const LookupScope& scope, const LookupKey& kept,
                               std::string_view replaced, absl::Time before) const;
  // Those of a peer and a dataset whose records have contributions.
  absl::Status DestroyWithReasons(const std::string& peer, const std::string& dataset) const;
  // All that match `scope`, in which an empty name matches any.
  absl::Status DestroyAll(const LookupScope& scope) const;

 private:
  Database& database_;
};

}  // namespace cleave
