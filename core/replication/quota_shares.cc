#include "core/replication/quota_shares.h"

#include <algorithm>
#include <map>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/party/ledgers/counted_people.h"
#include "core/party/ledgers/lookup_quota.h"

namespace cleave {
namespace {

struct Balance {
  bool operator==(const Balance&) const = default;

  int64_t used = 0;
  int64_t ceiling = 0;
};
using Balances = std::map<Quota, Balance>;

Balances BalancesIn(const v1::AllowanceList& list) {
  Balances balances;
  for (const v1::Allowance& own : list.allowances())
    balances[{own.quota(), own.peer(), own.dataset(), own.day()}] = {own.used(), own.ceiling()};
  return balances;
}

v1::AllowanceList AllowanceListOf(const Balances& balances) {
  v1::AllowanceList list;
  for (const auto& [quota, balance] : balances) {
    v1::Allowance& own = *list.add_allowances();
    own.set_quota(quota.kind);
    own.set_peer(quota.peer);
    own.set_dataset(quota.dataset);
    own.set_day(quota.day);
    own.set_used(balance.used);
    own.set_ceiling(balance.ceiling);
  }
  return list;
}

absl::StatusOr<Balances> ReadBalances(Database& database, std::string_view replica) {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database.Run(
          "SELECT quota, peer, dataset, day, used, ceiling FROM allowances WHERE replica = ?",
          {replica}));
  Balances balances;
  for (const Database::Row& row : rows)
    balances[{row[0], row[1], row[2], std::stoll(row[3])}] = {std::stoll(row[4]),
                                                              std::stoll(row[5])};
  return balances;
}

// Those of days that are over are dropped.
absl::Status WriteBalances(Database& database, std::string_view replica, Balances balances) {
  std::erase_if(balances, [](const auto& entry) {
    return entry.first.day > 0 && entry.first.day < DayOf(absl::Now()) - 1;
  });
  ABSL_ASSIGN_OR_RETURN(const Balances before, ReadBalances(database, replica));
  if (balances == before) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(
      database.Run("DELETE FROM allowances WHERE replica = ?", {replica}).status());
  for (const auto& [quota, balance] : balances) {
    ABSL_RETURN_IF_ERROR(database
                             .Run("INSERT INTO allowances VALUES (?, ?, ?, ?, ?, ?, ?)",
                                  {replica, quota.kind, quota.peer, quota.dataset, quota.day,
                                   balance.used, balance.ceiling})
                             .status());
  }
  return absl::OkStatus();
}

// What is left of each quota that a grant has, by the primary's ledgers.
absl::StatusOr<std::map<Quota, int64_t>> QuotasLeft(const Stores& stores, absl::Time until) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Grant> grants, stores.grants().List());
  std::map<Quota, int64_t> left;
  for (const Grant& grant : grants) {
    if (!grant.Allows(kUseScore)) continue;
    if (grant.max_people > 0) {
      const CountedPeople people(stores.database(), grant.peer, grant.dataset);
      ABSL_ASSIGN_OR_RETURN(const int64_t counted, people.Total());
      left[people.quota()] = grant.max_people - counted;
    }
    for (int64_t day = DayOf(absl::Now()); grant.private_lookups > 0 && day <= DayOf(until);
         ++day) {
      const Quota quota = {std::string(kLookupsQuota), grant.peer, grant.dataset, day};
      ABSL_ASSIGN_OR_RETURN(const int64_t counted, LookupsCounted(stores.database(), quota));
      left[quota] = grant.private_lookups - counted;
    }
  }
  return left;
}

}  // namespace

int64_t ShareOf(int64_t left, int64_t others, int64_t daemons) {
  return std::max<int64_t>(0, std::min(left / daemons, left - others));
}

absl::StatusOr<v1::AllowanceList> ShareQuotas(const Stores& stores, const v1::SyncRequest& request,
                                              const ShareTerms& terms) {
  Database& database = stores.database();
  ABSL_ASSIGN_OR_RETURN(Balances held, ReadBalances(database, request.replica_id()));
  for (const auto& [quota, reported] : BalancesIn(request.allowances())) {
    Balance& own = held[quota];
    const int64_t more = std::max<int64_t>(reported.used - own.used, 0);
    // People are counted by their hashes, which the reports have brought.
    if (quota.kind == kLookupsQuota) ABSL_RETURN_IF_ERROR(CountLookups(database, quota, more));
    own.used += more;
    own.ceiling = std::max({own.used, reported.ceiling, terms.in_turn ? 0 : own.ceiling});
  }
  Balances offered;
  ABSL_ASSIGN_OR_RETURN(const auto quotas, QuotasLeft(stores, terms.until));
  for (const auto& [quota, left] : quotas) {
    if (request.leaving()) break;
    ABSL_ASSIGN_OR_RETURN(const int64_t demanded, Allowances(database).Demanded(quota));
    ABSL_ASSIGN_OR_RETURN(const int64_t others,
                          Allowances(database).Held(quota, request.replica_id()));
    Balance& own = held[quota];
    offered[quota] = {own.used, own.used + ShareOf(left - demanded, others, terms.daemons)};
    own.ceiling = std::max(own.ceiling, offered[quota].ceiling);
  }
  ABSL_RETURN_IF_ERROR(WriteBalances(database, request.replica_id(), std::move(held)));
  return AllowanceListOf(offered);
}

absl::Status ForfeitAllowances(Database& database, const std::string& replica_id) {
  ABSL_ASSIGN_OR_RETURN(const Balances held, ReadBalances(database, replica_id));
  for (const auto& [quota, balance] : held) {
    const int64_t unused = balance.ceiling - balance.used;
    ABSL_RETURN_IF_ERROR(
        quota.kind == kLookupsQuota
            ? CountLookups(database, quota, unused)
            : CountedPeople(database, quota.peer, quota.dataset).AddToTotal(unused));
  }
  return WriteBalances(database, replica_id, {});
}

absl::StatusOr<v1::AllowanceList> OwnAllowances(Database& database) {
  ABSL_ASSIGN_OR_RETURN(const Balances own, ReadBalances(database, ""));
  return AllowanceListOf(own);
}

absl::Status SetAllowances(Database& database, const v1::AllowanceList& list) {
  ABSL_ASSIGN_OR_RETURN(Balances own, ReadBalances(database, ""));
  for (auto& [quota, balance] : own) balance.ceiling = balance.used;
  for (const auto& [quota, offered] : BalancesIn(list)) {
    // It has used less than its primary has counted if it gave some back, or is from a backup.
    Balance& balance = own[quota];
    balance.used = std::max(balance.used, offered.used);
    balance.ceiling = std::max(balance.used, offered.ceiling);
  }
  return WriteBalances(database, "", std::move(own));
}

}  // namespace cleave
