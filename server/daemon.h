// The daemon of one party's folder.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/status.h"

#include "core/base/files.h"

namespace cleave {

enum class DaemonRequest : uint8_t { kReload, kStop };

// Serves peers and the owner until `next_request`, which blocks, gives kStop. It then stops every
// job and returns. Those jobs resume when it is run again.
// UNAVAILABLE: another daemon has the folder or the port.
absl::Status RunDaemon(const Path& folder, const std::function<DaemonRequest()>& next_request);

}  // namespace cleave
