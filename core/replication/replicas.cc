#include "core/replication/replicas.h"

#include <algorithm>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/replication/quota_shares.h"

namespace cleave {

absl::StatusOr<std::vector<KnownReplica>> ListReplicas(Database& database) {
  ABSL_ASSIGN_OR_RETURN(
      const auto rows,
      database.Run("SELECT id, name, seen FROM replicas WHERE NOT removed ORDER BY name, seen"));
  std::vector<KnownReplica> replicas(rows.size());
  std::ranges::transform(rows, replicas.begin(), [](const Database::Row& row) {
    return KnownReplica{row[0], row[1], absl::FromUnixSeconds(std::stoll(row[2]))};
  });
  return replicas;
}

absl::StatusOr<int64_t> CountDaemons(Database& database, absl::Duration max_lag) {
  // `seen` is written only every two seconds, and rounded down.
  return database.Number("SELECT 1 + count(*) FROM replicas WHERE NOT removed AND seen + 3 >= ?",
                         {absl::ToUnixSeconds(absl::Now() - max_lag)});
}

absl::Status RemoveReplica(const PartyFolder& party, const std::string& name) {
  return party.Change(
      {.action = "replica remove", .detail = Printable(name)},
      [&](const Stores& stores) -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(
            const auto removed,
            stores.database().Run("UPDATE replicas SET removed = 1 WHERE ? IN (id, name) AND NOT "
                                  "removed RETURNING id",
                                  {name}));
        if (removed.size() == 1) return ForfeitAllowances(stores.database(), removed[0][0]);
        if (removed.empty())
          return NotFound("there is no replica ", Quoted(name),
                          ". `cleave -C DIR replicas` lists them.");
        return Invalid("several replicas are named ", name,
                       ". Give one of their ids: ", Listed(FirstColumn(removed)), ".");
      });
}

}  // namespace cleave
