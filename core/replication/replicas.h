// The replicas that a primary knows of.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"

#include "core/party/folder.h"

namespace cleave {

struct KnownReplica {
  std::string id;
  std::string name;
  // When it was last in touch, to within a few seconds.
  absl::Time seen;
};

// In order of name, without those that have been removed.
absl::StatusOr<std::vector<KnownReplica>> ListReplicas(Database& database);

// The primary, and the replicas that may still be answering.
absl::StatusOr<int64_t> CountDaemons(Database& database, absl::Duration max_lag);

// Refuses the replica with that name or id from now on, and counts its allowances as used up.
absl::Status RemoveReplica(const PartyFolder& party, const std::string& name);

}  // namespace cleave
