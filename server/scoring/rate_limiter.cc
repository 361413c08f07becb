#include "server/scoring/rate_limiter.h"

#include <algorithm>

namespace cleave {

int64_t RateLimiter::Take(const Grant& grant, int64_t wanted) {
  if (grant.max_rate == 0) return wanted;
  const auto rate = static_cast<double>(grant.max_rate);
  const absl::MutexLock lock(mutex_);
  const absl::Duration now = clock_.Now();
  Bucket& bucket = buckets_.try_emplace({grant.peer, grant.dataset}, rate, now).first->second;
  bucket.ids = std::min(
      rate, bucket.ids + rate * absl::ToDoubleSeconds(now - std::exchange(bucket.filled, now)));
  const auto taken = static_cast<int64_t>(std::min(static_cast<double>(wanted), bucket.ids));
  bucket.ids -= static_cast<double>(taken);
  return taken;
}

}  // namespace cleave
