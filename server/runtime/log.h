// The daemon's log, on stderr: a line for each event, with the time in UTC.
#pragma once

#include "core/party/config.h"

namespace cleave {

// The first call must come before other threads log.
void UseLog(LogFormat format);

}  // namespace cleave
