#include "server/runtime/clock.h"

#include <chrono>

#include "absl/synchronization/notification.h"

namespace cleave {
namespace {

class SteadyClock final : public Clock {
 public:
  absl::Duration Now() const override {
    return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
  }

  bool Sleep(absl::Duration time, const std::stop_token& stop) override {
    absl::Notification stopped;
    const std::stop_callback on_stop(stop, [&] { stopped.Notify(); });
    return !stopped.WaitForNotificationWithTimeout(time);
  }
};

}  // namespace

Clock& SystemClock() {
  static SteadyClock clock;
  return clock;
}

}  // namespace cleave
