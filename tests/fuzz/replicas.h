// The messages of replication.proto. Each input goes to a fresh copy of a real folder.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace cleave {

std::vector<std::string> ReplicaSeeds();

// The first byte says which message the rest is. Whatever a primary makes of it, its audit log
// verifies, and it serves another replica within the grant's limits. A replica opens again, and
// catches up.
absl::Status RunReplicaMessage(std::string_view input);

}  // namespace cleave
