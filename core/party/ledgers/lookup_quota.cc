#include "core/party/ledgers/lookup_quota.h"

#include <algorithm>
#include <utility>

#include "core/base/status.h"

namespace cleave {

int64_t DayOf(absl::Time time) { return (time - absl::UnixEpoch()) / absl::Hours(24); }

absl::StatusOr<int64_t> LookupsCounted(Database& database, const Quota& quota) {
  return database.Number(
      "SELECT lookups FROM released_lookups WHERE peer = ? AND dataset = ? AND day = ?",
      {quota.peer, quota.dataset, quota.day});
}

absl::Status CountLookups(Database& database, const Quota& quota, int64_t lookups) {
  if (lookups == 0) return absl::OkStatus();
  return database
      .Run(
          "INSERT INTO released_lookups VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET "
          "lookups = lookups + ?4",
          {quota.peer, quota.dataset, quota.day, lookups})
      .status();
}

absl::StatusOr<int64_t> LookupQuota::Take(const Grant& grant, int64_t wanted, absl::Time now) {
  if (DayOf(now) != quota_.day || grant.private_lookups != limit_) {
    GiveBack();
    quota_ = {std::string(kLookupsQuota), grant.peer, grant.dataset, DayOf(now)};
    limit_ = grant.private_lookups;
  }
  if (reserved_ < wanted) {
    int64_t more = 0;
    ABSL_RETURN_IF_ERROR(database_.Transact([&](Database& transaction) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const int64_t used, LookupsCounted(transaction, quota_));
      const int64_t ahead = std::min<int64_t>(limit_ / 100, 1024);
      ABSL_ASSIGN_OR_RETURN(
          more, Allowances(transaction).Take(quota_, limit_ - used, wanted - reserved_ + ahead));
      return CountLookups(transaction, quota_, more);
    }));
    reserved_ += more;
  }
  const int64_t taken = std::min(wanted, reserved_);
  reserved_ -= taken;
  return taken;
}

void LookupQuota::GiveBack() {
  if (reserved_ == 0) return;
  // If this fails, they stay counted.
  Guard([this, unused = std::exchange(reserved_, 0)] {
    return database_.Transact([&](Database& transaction) {
      const absl::Status given = Allowances(transaction).GiveBack(quota_, unused);
      return given.ok() ? CountLookups(transaction, quota_, -unused) : given;
    });
  }).IgnoreError();
}

}  // namespace cleave
