// Whether a daemon that has just started could take over from the party's others: it has loaded the
// models that it leads, and the tables that its leaders have asked for. Safe from any thread.
#pragma once

#include <atomic>

#include "absl/cleanup/cleanup.h"

#include "core/base/stopwatch.h"
#include "core/party/config.h"

namespace cleave {

class WarmUp {
 public:
  // A party without replicas loads nothing ahead, and so is warm from the start.
  explicit WarmUp(const Config& config)
      : needed_(config.replication.is_replica() || !config.replication.listen.empty()),
        done_(!needed_) {}

  bool needed() const { return needed_; }

  // Keeps the warm-up from ending while the result lives.
  [[nodiscard]] auto Loading() {
    ++loading_;
    return absl::Cleanup([this] { --loading_; });
  }

  // Once true, it stays so.
  bool done() const {
    if (started_.seconds() > kRedialSeconds && loading_ == 0) done_ = true;
    return done_;
  }

 private:
  // Long enough for a leader that has been dialling this daemon to get through.
  static constexpr double kRedialSeconds = 2;

  const bool needed_;
  const Stopwatch started_;
  std::atomic<int> loading_ = 0;
  mutable std::atomic<bool> done_;
};

}  // namespace cleave
