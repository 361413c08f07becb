// A clock that only moves when a test sets it, or when something sleeps on it.
#pragma once

#include <vector>

#include "server/runtime/clock.h"

namespace cleave {

struct FakeClock final : Clock {
  absl::Duration Now() const override { return now; }

  bool Sleep(absl::Duration time, const std::stop_token& stop) override {
    if (stop.stop_requested()) return false;
    now += sleeps.emplace_back(time);
    return true;
  }

  absl::Duration now;
  std::vector<absl::Duration> sleeps;
};

}  // namespace cleave
