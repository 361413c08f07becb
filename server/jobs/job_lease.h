// The right to work on a job, which one thread has at a time. Safe from any thread.
#pragma once

#include <memory>
#include <stop_token>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"

namespace cleave {

class JobLease {
 public:
  // The lease is held while this lives.
  using Holder = std::shared_ptr<void>;

  // Stops the current holder, if any, with the reason `why`, and waits for it to let go.
  Holder TakeOver(const absl::Status& why);
  // Asks the current holder to stop. Only the first reason counts.
  void Stop(const absl::Status& why);

  bool held() const;
  // The current holder's.
  std::stop_token stop_token() const;
  // `outcome`, or the reason for a stop if that is what cancelled the work.
  absl::Status Explain(const absl::Status& outcome) const;

 private:
  mutable absl::Mutex mutex_;
  bool held_ ABSL_GUARDED_BY(mutex_) = false;
  std::stop_source stop_ ABSL_GUARDED_BY(mutex_);
  absl::Status stop_reason_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
