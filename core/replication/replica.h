// A replica's side of replication.proto: it keeps its folder a copy of what its primary needs to
// score, and hands in what it has done. Used by one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/party/config.h"
#include "core/party/replica/replication_status.h"
#include "core/replication/replica_models.h"

namespace cleave {

struct PrimaryCalls {
  std::function<absl::StatusOr<v1::SyncResponse>(const v1::SyncRequest&)> sync;
  FetchModel fetch_model;
};

// What has changed in the folder, of the things that a daemon keeps in memory.
struct FollowedChanges {
  // The key, the certificate or `protect`.
  bool settings = false;
  bool aliases = false;
  std::vector<std::string> deleted_jobs;
};

class Replica {
 public:
  // Makes the database if the folder has none. FAILED_PRECONDITION: the folder is a party's own,
  // which following would overwrite.
  static absl::StatusOr<Replica> Open(const Path& folder, const Config& config);

  // One exchange with the primary, and a moment of fetching models. Returns whether there is more
  // to do at once. `changes` is added to even if it fails.
  absl::StatusOr<bool> Follow(const PrimaryCalls& primary, FollowedChanges& changes);

  // Hands back the allowances, with what is left to report. Nothing may be scoring any more.
  absl::Status Leave(const PrimaryCalls& primary);

  // Whether it has ever had all that its primary has.
  bool joined() const { return lag_.synced > absl::UnixEpoch(); }
  const ReplicationStatus::Lag& lag() const { return lag_; }
  int64_t daemons() const { return daemons_; }

 private:
  Replica(Path folder, std::unique_ptr<Database> database);

  absl::StatusOr<v1::SyncRequest> NextRequest() const;
  absl::StatusOr<bool> Exchange(const PrimaryCalls& primary, FollowedChanges& changes);
  absl::Status TakeSettings(const v1::PartySettings& settings);
  // Returns whether the aliases have to wait for a model.
  absl::StatusOr<bool> Apply(Database& transaction, const v1::SyncRequest& request,
                             const v1::SyncResponse& response, FollowedChanges& changes) const;
  absl::Status StoreLag(const ReplicationStatus::Lag& lag, int64_t daemons);

  Path folder_;
  std::unique_ptr<Database> database_;
  ReplicaModels models_;
  // The fields that say who this is, and what it last heard.
  v1::SyncRequest identity_;
  ReplicationStatus::Lag lag_;
  int64_t daemons_ = 1;
  // As the database has it.
  absl::Time stored_sync_;
  // Whether `model_versions` may have changed since the models were last found to match it.
  bool models_due_ = true;
  absl::Time models_checked_;
};

}  // namespace cleave
