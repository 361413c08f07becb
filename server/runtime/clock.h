// The time that policies go by: retries, rate limits and waits. Tests pass a clock that they set.
#pragma once

#include <stop_token>

#include "absl/time/time.h"

namespace cleave {

// Safe from any thread.
class Clock {
 public:
  virtual ~Clock() = default;

  // Since some fixed moment. It never goes back.
  virtual absl::Duration Now() const = 0;

  // Returns false, at once, if a stop is requested.
  virtual bool Sleep(absl::Duration time, const std::stop_token& stop) = 0;
};

Clock& SystemClock();

}  // namespace cleave
