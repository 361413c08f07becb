// Lets a command that serves wait for Ctrl-C or SIGTERM, and then end cleanly.
#pragma once

#include <functional>

namespace cleave {

// Calls `announce`, and returns at the first such signal from then on. A second one ends the
// process at once.
void AwaitStopSignal(const std::function<void()>& announce);

}  // namespace cleave
