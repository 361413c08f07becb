#include "core/party/ledgers/allowances.h"

#include <algorithm>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/party/replica/outbox.h"

namespace cleave {

// A replica's own rows have an empty `replica`.
absl::StatusOr<int64_t> Allowances::Take(const Quota& quota, int64_t left, int64_t wanted) const {
  ABSL_ASSIGN_OR_RETURN(const bool replica, IsReplica(database_));
  ABSL_ASSIGN_OR_RETURN(const int64_t held, Held(quota));
  const int64_t taken =
      std::clamp<int64_t>(replica ? std::min(left, held) : left - held, 0, wanted);
  if (replica && taken > 0) ABSL_RETURN_IF_ERROR(GiveBack(quota, -taken));
  return taken;
}

absl::Status Allowances::GiveBack(const Quota& quota, int64_t amount) const {
  return database_
      .Run(
          "UPDATE allowances SET used = used - ? WHERE quota = ? AND peer = ? AND dataset = ? "
          "AND day = ? AND replica = ''",
          {amount, quota.kind, quota.peer, quota.dataset, quota.day})
      .status();
}

absl::StatusOr<int64_t> Allowances::Held(const Quota& quota, std::string_view except) const {
  return database_.Number(
      "SELECT sum(ceiling - used) FROM allowances WHERE quota = ? AND peer = ? AND dataset = ? "
      "AND day = ? AND replica IS NOT nullif(?, '')",
      {quota.kind, quota.peer, quota.dataset, quota.day, except});
}

absl::Status Allowances::Demand(const Quota& quota, int64_t amount) const {
  return database_
      .Run("INSERT OR REPLACE INTO quota_demands VALUES (?, ?, ?, ?, ?)",
           {quota.kind, quota.peer, quota.dataset, amount, absl::ToUnixSeconds(absl::Now())})
      .status();
}

absl::StatusOr<int64_t> Allowances::Demanded(const Quota& quota) const {
  return database_.Number(
      "SELECT amount FROM quota_demands WHERE quota = ? AND peer = ? AND dataset = ? AND "
      "abs(time - ?) < 3",
      {quota.kind, quota.peer, quota.dataset, absl::ToUnixSeconds(absl::Now())});
}

}  // namespace cleave
