#include "server/jobs/job_lease.h"

#include "core/base/status.h"

namespace cleave {

JobLease::Holder JobLease::TakeOver(const absl::Status& why) {
  const absl::MutexLock lock(mutex_);
  while (held_) {
    stop_reason_.Update(why);
    const std::stop_source stop = stop_;
    // The holder's stop callbacks run here, and may ask about the lease.
    mutex_.unlock();
    stop.request_stop();
    mutex_.lock();
    const auto let_go = [&]()
                            ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return !held_ || stop_ != stop; };
    mutex_.Await(absl::Condition(&let_go));
  }
  held_ = true;
  stop_ = {};
  stop_reason_ = absl::OkStatus();
  return {this, [](JobLease* lease) {
            const absl::MutexLock releasing(lease->mutex_);
            lease->held_ = false;
          }};
}

void JobLease::Stop(const absl::Status& why) {
  absl::ReleasableMutexLock lock(mutex_);
  stop_reason_.Update(why);
  const std::stop_source stop = stop_;
  lock.Release();
  stop.request_stop();
}

bool JobLease::held() const {
  const absl::MutexLock lock(mutex_);
  return held_;
}

std::stop_token JobLease::stop_token() const {
  const absl::MutexLock lock(mutex_);
  return stop_.get_token();
}

absl::Status JobLease::Explain(const absl::Status& outcome) const {
  const absl::MutexLock lock(mutex_);
  const bool stopped =
      CauseOf(outcome) == Cause::kCancelled && !BlamedParty(outcome) && !stop_reason_.ok();
  return stopped ? stop_reason_ : outcome;
}

}  // namespace cleave
