// A primary's side of replication.proto. Safe from any thread.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "cleave/v1/replication.pb.h"
#include "core/party/folder.h"

namespace cleave {

// For SyncRequest's secret_hash.
std::string SecretHash(std::string_view secret);

class Primary {
 public:
  // `party` must outlive this.
  explicit Primary(const PartyFolder& party) : party_(party) {}

  // Has the database track what replicas follow. Call it first.
  absl::Status Prepare() const;

  // One transaction. PERMISSION_DENIED: the owner has removed the replica, or it is a copy.
  // FAILED_PRECONDITION: it is another party's, or one too many.
  absl::StatusOr<v1::SyncResponse> Sync(const v1::SyncRequest& request);

  absl::StatusOr<v1::FetchModelResponse> FetchModel(const v1::FetchModelRequest& request) const;

 private:
  // What is known of one replica's tickets.
  class Tickets {
   public:
    // Gives out `next`, and returns whether `shown` was the latest. It refuses one of two daemons
    // that keep taking each other's turn.
    absl::StatusOr<bool> Exchange(const std::string& shown, const std::string& next);

   private:
    std::string latest_;
    // The last of so many different ones in a row that were not the latest.
    std::string missed_;
    int misses_ = 0;
    std::optional<std::string> refused_;
  };

  const PartyFolder& party_;
  absl::Mutex mutex_;
  // By the replica's id.
  std::map<std::string, Tickets> tickets_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
