// One connection's use of a grant's `private_lookups` for each day. A lookup is on disk before it
// is answered. To spare most of them a write, they are reserved ahead, a hundredth of the day's at
// a time and at most 1,024. A crash therefore loses some, and never gains any. Used by one thread
// at a time.
#pragma once

#include <cstdint>

#include "core/party/database.h"
#include "core/party/grant.h"
#include "core/party/ledgers/allowances.h"

namespace cleave {

// Since 1970, in UTC.
int64_t DayOf(absl::Time time);

// What this party's ledger has against a day's quota, and a way to add to that.
absl::StatusOr<int64_t> LookupsCounted(Database& database, const Quota& quota);
absl::Status CountLookups(Database& database, const Quota& quota, int64_t lookups);

class LookupQuota {
 public:
  explicit LookupQuota(Database& database) : database_(database) {}
  LookupQuota(const LookupQuota&) = delete;
  LookupQuota& operator=(const LookupQuota&) = delete;
  ~LookupQuota() { GiveBack(); }

  // How many of `wanted` lookups may be answered at `now`.
  absl::StatusOr<int64_t> Take(const Grant& grant, int64_t wanted, absl::Time now);

 private:
  // What is reserved and unused.
  void GiveBack();

  Database& database_;
  // The quota that `reserved_` is of, and its size.
  Quota quota_;
  int64_t limit_ = 0;
  int64_t reserved_ = 0;
};

}  // namespace cleave
