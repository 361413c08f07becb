// A replica's copies of its primary's models. Each is a job's record and this party's part. A model
// is fetched a piece at a time, so that a large one never holds up a revocation. Used by one thread
// at a time.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cleave/v1/replication.pb.h"
#include "core/party/stores.h"

namespace cleave {

using FetchModel =
    std::function<absl::StatusOr<v1::FetchModelResponse>(const v1::FetchModelRequest&)>;

class ReplicaModels {
 public:
  explicit ReplicaModels(Stores stores) : stores_(std::move(stores)) {}

  // Fetches for about that long, and returns whether there is more to fetch. The models that this
  // replica lacks come first, and of those the newest.
  absl::StatusOr<bool> FetchSome(const FetchModel& fetch, double seconds);

  // Whether the primary has a model that has yet to be fetched, among the jobs of `deployments`.
  absl::StatusOr<bool> LacksDeployed(Database& transaction,
                                     const v1::FollowedTable& deployments) const;

  // Removes those that the primary no longer has, and adds their jobs' ids to `removed`.
  absl::Status RemoveDeleted(std::vector<std::string>& removed) const;

 private:
  absl::Status FetchPiece(const FetchModel& fetch, const std::string& job_id,
                          const std::string& version);

  Stores stores_;
  // The version of the model that is on its way, and its blob so far.
  std::string fetching_;
  std::string blob_;
  // The versions that the primary could not read, and when to ask for each again.
  std::map<std::string, absl::Time> unreadable_;
};

}  // namespace cleave
