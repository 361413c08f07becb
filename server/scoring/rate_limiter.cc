#include "server/scoring/rate_limiter.h"

#include <algorithm>

namespace cleave {
namespace {

double RateShare(int64_t rate, int64_t daemons) {
  return static_cast<double>(rate) / static_cast<double>(daemons);
}

}  // namespace

RateLimiter::Bucket& RateLimiter::Refilled(std::pair<std::string, std::string> key, double rate) {
  const double most = std::max(rate, 1.0);
  const absl::Duration now = clock_.Now();
  Bucket& bucket = buckets_.try_emplace(std::move(key), most, now).first->second;
  bucket.ids = std::min(
      most, bucket.ids + rate * absl::ToDoubleSeconds(now - std::exchange(bucket.filled, now)));
  return bucket;
}

int64_t RateLimiter::Take(const Grant& grant, int64_t wanted, int64_t daemons) {
  if (grant.max_rate == 0) return wanted;
  const absl::MutexLock lock(mutex_);
  Bucket& bucket = Refilled({grant.peer, grant.dataset}, RateShare(grant.max_rate, daemons));
  const auto taken = static_cast<int64_t>(std::min(static_cast<double>(wanted), bucket.ids));
  bucket.ids -= static_cast<double>(taken);
  return taken;
}

bool RateLimiter::TakeAll(const Application& application, int64_t wanted, int64_t daemons) {
  if (application.max_rate == 0) return true;
  const double share = RateShare(application.max_rate, daemons);
  const absl::MutexLock lock(mutex_);
  Bucket& bucket = Refilled({application.name, ""}, share);
  if (bucket.ids < std::min(static_cast<double>(wanted), std::max(share, 1.0))) return false;
  bucket.ids -= static_cast<double>(wanted);
  return true;
}

}  // namespace cleave
