// The news that a peer has fallen silent, for those who cannot wait for the protocol to return it:
// its thread may be in a long step, or waiting on another peer.
#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"

namespace cleave {

class Silence {
 public:
  using Listener = std::function<void(const absl::Status&)>;

  // From any thread. Only the first counts.
  void Report(const absl::Status& why) {
    std::call_once(once_, [&] { why_ = why; });
    reported_.request_stop();
  }

  // While the result lives, `listener` hears of the report on its thread, or of an earlier one
  // here.
  [[nodiscard]] auto Listen(Listener listener) const {
    return std::stop_callback(reported_.get_token(),
                              [this, listener = std::move(listener)] { listener(why_); });
  }

 private:
  std::once_flag once_;
  absl::Status why_;
  std::stop_source reported_;
};

}  // namespace cleave
