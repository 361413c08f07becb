// Both sides of the exchange in which a replica's allowances (core/party/ledgers/allowances.h) are
// brought to an equal share of what is left of each quota. An allowance is raised at the primary
// first, and lowered at the replica first. Call everything here within a transaction.
#pragma once

#include <cstdint>
#include <string>

#include "absl/time/time.h"

#include "cleave/v1/replication.pb.h"
#include "core/party/folder.h"

namespace cleave {

// What a replica may have of the `left` of a quota, when the other replicas hold `others` of it.
int64_t ShareOf(int64_t left, int64_t others, int64_t daemons);

struct ShareTerms {
  int64_t daemons = 1;
  // Whether the request was made after the previous response had been applied. If not, it may be
  // an old one, and the replica may hold more than it says.
  bool in_turn = false;
  // The replica needs daily quotas until then.
  absl::Time until;
};

// At the primary. It counts what the request says has been used, and returns the new allowances.
absl::StatusOr<v1::AllowanceList> ShareQuotas(const Stores& stores, const v1::SyncRequest& request,
                                              const ShareTerms& terms);
// Counts a replica's allowances as used up.
absl::Status ForfeitAllowances(Database& database, const std::string& replica_id);

// At a replica. SetAllowances withdraws those that are not in the list.
absl::StatusOr<v1::AllowanceList> OwnAllowances(Database& database);
absl::Status SetAllowances(Database& database, const v1::AllowanceList& list);

}  // namespace cleave
