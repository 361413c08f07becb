// The tables that a replica copies from its primary. A trigger gives a table a random version with
// each change, and a replica whose version differs gets the table whole. So the copy cannot drift,
// even if the primary is restored from a backup.
#pragma once

#include <cstdint>
#include <string>

#include "cleave/v1/replication.pb.h"
#include "core/party/database.h"

namespace cleave {

inline constexpr char kDeploymentsTable[] = "deployments";
inline constexpr char kLookupKeysTable[] = "lookup_keys";

// Call all of these within a transaction.

// At a primary: adds the triggers, where they are missing.
absl::Status TrackFollowedTables(Database& database);
absl::Status ExportChangedTables(Database& database, const v1::SyncRequest& request,
                                 v1::SyncResponse& response);

// At a replica.
absl::Status ListTableVersions(Database& database, v1::SyncRequest& request);
absl::Status ImportTable(Database& database, const v1::FollowedTable& table);

}  // namespace cleave
