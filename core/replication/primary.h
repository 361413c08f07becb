// A primary's side of replication.proto. Safe from any thread.
#pragma once

#include <map>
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

  // One transaction. PERMISSION_DENIED: the owner has removed the replica. FAILED_PRECONDITION: it
  // is another party's, or one too many.
  absl::StatusOr<v1::SyncResponse> Sync(const v1::SyncRequest& request);

  absl::StatusOr<v1::FetchModelResponse> FetchModel(const v1::FetchModelRequest& request) const;

 private:
  const PartyFolder& party_;
  absl::Mutex mutex_;
  // The latest that each replica was given, by its id.
  std::map<std::string, std::string> tickets_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
