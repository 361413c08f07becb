// The secret that a primary shares with its replicas. Both sides show the certificate that follows
// from it, and accept no other.
#pragma once

#include "core/party/certificate.h"
#include "core/party/config.h"

namespace cleave {

// A primary makes the key file if there is none.
absl::StatusOr<Identity> ReplicationIdentity(const Path& folder, const ReplicationConfig& config);

}  // namespace cleave
