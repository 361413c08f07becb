// The growing pauses between attempts to reach a party, and the time that has gone without it.
#pragma once

#include <algorithm>
#include <stop_token>
#include <utility>

#include "server/runtime/clock.h"

namespace cleave {

class RetryBackoff {
 public:
  // `clock` must outlive this.
  explicit RetryBackoff(Clock& clock) : clock_(clock) {}

  // Whether less than `limit` has been spent, in pauses and by Spend.
  bool Within(absl::Duration limit) const { return spent_ < limit; }
  void Spend(absl::Duration time) { spent_ += time; }

  // Each is twice as long as the one before, up to 5 seconds. False if a stop ended it.
  bool Pause(const std::stop_token& stop) {
    spent_ += next_;
    return clock_.Sleep(std::exchange(next_, std::min(2 * next_, kLongestPause)), stop);
  }

  // After progress, the next failure starts afresh.
  void Reset() {
    spent_ = absl::ZeroDuration();
    next_ = kFirstPause;
  }

 private:
  static constexpr absl::Duration kFirstPause = absl::Milliseconds(100);
  static constexpr absl::Duration kLongestPause = absl::Seconds(5);

  Clock& clock_;
  absl::Duration spent_;
  absl::Duration next_ = kFirstPause;
};

}  // namespace cleave
