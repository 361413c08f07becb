// Work that repeats on a thread of its own.
#pragma once

#include <functional>
#include <thread>
#include <utility>

#include "server/runtime/clock.h"

namespace cleave {

// Calls `work` after each `interval`, while the result lives.
inline std::jthread Every(absl::Duration interval, std::function<void()> work) {
  return std::jthread([interval, work = std::move(work)](const std::stop_token& stop) {
    while (SystemClock().Sleep(interval, stop)) work();
  });
}

}  // namespace cleave
