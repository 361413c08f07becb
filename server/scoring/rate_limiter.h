// What is left of each grant's `max_rate`, over all of its peer's links. Safe from any thread.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/party/grant.h"
#include "server/runtime/clock.h"

namespace cleave {

class RateLimiter {
 public:
  // `clock` must outlive this.
  explicit RateLimiter(const Clock& clock) : clock_(clock) {}

  // How many of `wanted` ids may be looked up now. A second's worth can be saved up.
  int64_t Take(const Grant& grant, int64_t wanted);

 private:
  struct Bucket {
    double ids;
    absl::Duration filled;
  };

  const Clock& clock_;
  absl::Mutex mutex_;
  // By peer and dataset.
  std::map<std::pair<std::string, std::string>, Bucket> buckets_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
