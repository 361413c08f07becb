// The news that a conversation has to end: a peer fell silent, or trust or a grant was withdrawn.
// It reaches listeners at once, while the protocol's thread may be in a long step or waiting on
// another peer.
#pragma once

#include <functional>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"

#include "core/base/guarded.h"

namespace cleave {

class Interruption {
 public:
  using Listener = std::function<void(const absl::Status&)>;

  // From any thread. Only the first counts.
  void Report(const absl::Status& why) {
    why_.With([&](absl::Status& first) { first.Update(why); });
    reported_.request_stop();
  }

  // While the result lives, `listener` is called with the report: on the reporting thread or, if
  // there has been one already, here.
  [[nodiscard]] auto Listen(Listener listener) const {
    return std::stop_callback(reported_.get_token(),
                              [this, listener = std::move(listener)] { listener(why_.Copy()); });
  }

 private:
  Guarded<absl::Status> why_;
  std::stop_source reported_;
};

}  // namespace cleave
