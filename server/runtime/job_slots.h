// A bounded number of slots for running jobs. Of the jobs that wait, the oldest gets the next one.
// Safe from any thread.
#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "google/protobuf/timestamp.pb.h"

namespace cleave {

class JobSlots {
 public:
  // A job's turn in the queue, and then its slot. Destroying it gives up either.
  class Ticket {
   public:
    Ticket(JobSlots& slots, const google::protobuf::Timestamp& created);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Whether it has a slot within `time`.
    bool Await(absl::Duration time) const;

   private:
    JobSlots& slots_;
  };

  explicit JobSlots(int64_t count) : count_(count) {}

  // Jobs that have a slot keep it, even if they are now too many.
  void Resize(int64_t count);

 private:
  void GiveOut() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  absl::Mutex mutex_;
  int64_t count_ ABSL_GUARDED_BY(mutex_);
  std::set<const Ticket*> running_ ABSL_GUARDED_BY(mutex_);
  // By when their jobs were created.
  std::multimap<int64_t, const Ticket*> queue_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
