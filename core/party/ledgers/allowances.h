// How a party's daemons share a grant's quota. The primary sets aside an allowance for each
// replica, and counts it as spent until that replica has said otherwise. So the daemons together
// never pass the quota, whichever of them can reach each other. core/replication/quota_shares.h
// decides the allowances. Call everything here within a transaction.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/party/database.h"

namespace cleave {

inline constexpr std::string_view kPeopleQuota = "people";
inline constexpr std::string_view kLookupsQuota = "lookups";

struct Quota {
  auto operator<=>(const Quota&) const = default;

  std::string kind;
  std::string peer;
  std::string dataset;
  // Since 1970, for a quota that starts afresh each day.
  int64_t day = 0;
};

class Allowances {
 public:
  explicit Allowances(Database& database) : database_(database) {}

  // How much of `wanted` this daemon may use, when its own ledger has `left` under the limit. At a
  // replica, that is taken from its allowance.
  absl::StatusOr<int64_t> Take(const Quota& quota, int64_t left, int64_t wanted) const;
  // For what was taken and not used.
  absl::Status GiveBack(const Quota& quota, int64_t amount) const;

  // What the replicas may still use, apart from the one with this id. A replica knows only its own.
  absl::StatusOr<int64_t> Held(const Quota& quota, std::string_view except = "") const;

  // At the primary: has the replicas leave it `amount`, for the next few seconds.
  absl::Status Demand(const Quota& quota, int64_t amount) const;
  absl::StatusOr<int64_t> Demanded(const Quota& quota) const;

 private:
  Database& database_;
};

}  // namespace cleave
