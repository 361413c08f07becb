// Ends a conversation once a grant no longer allows it: revoked, narrowed or expired, or its peer
// removed. It looks at the database, because the owner's commands work without the daemon.
#pragma once

#include <mutex>
#include <thread>

#include "core/party/party.h"
#include "core/protocol/link.h"

namespace cleave {

class GrantWatch {
 public:
  // Cancels `leader`, which must outlive this.
  GrantWatch(const Party& party, std::vector<AccessRequest> requests, Link& leader);

  // The refusal, if that is why the conversation ended; else `outcome`.
  absl::Status Explain(const absl::Status& outcome);

 private:
  std::mutex mutex_;
  absl::Status refusal_;
  std::jthread thread_;
};

}  // namespace cleave
