// What is left of each grant's or application's `max_rate`, over all its connections. Safe from any
// thread.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/party/applications.h"
#include "core/party/grant.h"
#include "server/runtime/clock.h"

namespace cleave {

class RateLimiter {
 public:
  // `clock` must outlive this.
  explicit RateLimiter(const Clock& clock) : clock_(clock) {}

  // How many of `wanted` ids may be looked up now. A second's worth can be saved up. Each of the
  // party's `daemons` has an equal share of the rate.
  int64_t Take(const Grant& grant, int64_t wanted, int64_t daemons = 1);
  // Takes all of them or none. More than a second's share is paid off by the requests after it.
  bool TakeAll(const Application& application, int64_t wanted, int64_t daemons = 1);

 private:
  struct Bucket {
    double ids;
    absl::Duration filled;
  };

  Bucket& Refilled(std::pair<std::string, std::string> key, double rate)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  absl::Mutex mutex_;
  // By peer and dataset, or by application and an empty name.
  std::map<std::pair<std::string, std::string>, Bucket> buckets_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
