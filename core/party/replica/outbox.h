// What the stores need to know about a folder that is a replica's: that it is one, and where to put
// what its primary has to hear of.
#pragma once

#include "cleave/v1/replication.pb.h"
#include "core/party/database.h"

namespace cleave {

absl::StatusOr<bool> IsReplica(Database& database);

// The refusal of anything that only a primary does.
absl::Status OnlyAtPrimary();
// The same for a leader, whose model has yet to be counted or approved for a dataset.
absl::Status FirstUseAtReplica();

// For a folder that party.yaml calls a replica's, but that is not.
absl::Status HoldsOwnParty(const Path& folder);

// Appends to `replica_outbox` or `released_log`. Numbers follow the clock, so that a folder which
// is restored from a backup does not give out any that the other side has seen.
absl::Status AppendRecord(Database& database, std::string_view table,
                          const google::protobuf::MessageLite& record);

// Does nothing unless this is a replica. Call it in the transaction that `report` is about.
absl::Status AddToOutbox(Database& database, const v1::ReplicaReport& report);

}  // namespace cleave
