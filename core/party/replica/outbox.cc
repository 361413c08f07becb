#include "core/party/replica/outbox.h"

#include "absl/time/clock.h"

#include "core/base/status.h"

namespace cleave {

absl::StatusOr<bool> IsReplica(Database& database) {
  ABSL_ASSIGN_OR_RETURN(const int64_t rows, database.Number("SELECT count(*) FROM replica_state"));
  return rows > 0;
}

absl::Status OnlyAtPrimary() {
  return Refused("this is a replica, which only scores. Run this at its primary.");
}

absl::Status FirstUseAtReplica() {
  return Shareable(
      Refused("this is a replica, and a model's first use on a dataset needs its primary."));
}

absl::Status HoldsOwnParty(const Path& folder) {
  return Refused(folder.string(),
                 ": it holds a party of its own, which following a primary would overwrite. ",
                 "Start a replica in a folder that has only party.yaml and the key file.");
}

absl::Status AppendRecord(Database& database, std::string_view table,
                          const google::protobuf::MessageLite& record) {
  const std::string insert = absl::StrCat(
      "INSERT INTO ", table,
      " SELECT max(?, coalesce(max(seq), 0) + 1), ? FROM sqlite_sequence WHERE name = ?");
  return database
      .Run(insert.c_str(),
           {absl::ToUnixMicros(absl::Now()), Database::Bytes{record.SerializeAsString()}, table})
      .status();
}

absl::Status AddToOutbox(Database& database, const v1::ReplicaReport& report) {
  ABSL_ASSIGN_OR_RETURN(const bool replica, IsReplica(database));
  return replica ? AppendRecord(database, "replica_outbox", report) : absl::OkStatus();
}

}  // namespace cleave
