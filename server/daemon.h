// The daemon of one party's folder.
#pragma once

#include <functional>

#include "absl/status/status.h"

#include "core/base/files.h"

namespace cleave {

// Serves peers and the owner until `wait_for_stop` returns, then stops every job and returns.
// Those jobs go on when it is run again.
// UNAVAILABLE: another daemon has the folder or the port.
absl::Status RunDaemon(const Path& folder, const std::function<void()>& wait_for_stop);

}  // namespace cleave
