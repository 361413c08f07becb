// The daemon of one party's folder.
#pragma once

#include <cstdint>
#include <functional>

#include "absl/status/status.h"

#include "core/base/files.h"

namespace cleave {

enum class DaemonRequest : uint8_t { kReload, kStop };

// What the process is told from outside.
struct DaemonRequests {
  // Waits for one.
  std::function<DaemonRequest()> next;
  // Whether a kStop is waiting to be taken.
  std::function<bool()> stopping;
};

// Serves peers and the owner until it is told to stop. It then stops every job and returns. Those
// jobs resume when it is run again. UNAVAILABLE: another daemon has the folder or the port.
absl::Status RunDaemon(const Path& folder, const DaemonRequests& requests);

}  // namespace cleave
