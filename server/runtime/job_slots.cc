#include "server/runtime/job_slots.h"

#include "google/protobuf/util/time_util.h"

namespace cleave {

JobSlots::Ticket::Ticket(JobSlots& slots, const google::protobuf::Timestamp& created)
    : slots_(slots) {
  const absl::MutexLock lock(slots_.mutex_);
  slots_.queue_.emplace(google::protobuf::util::TimeUtil::TimestampToMicroseconds(created), this);
  slots_.GiveOut();
}

JobSlots::Ticket::~Ticket() {
  const absl::MutexLock lock(slots_.mutex_);
  std::erase_if(slots_.queue_, [this](const auto& entry) { return entry.second == this; });
  slots_.running_.erase(this);
  slots_.GiveOut();
}

bool JobSlots::Ticket::Await(absl::Duration time) const {
  const absl::MutexLock lock(slots_.mutex_);
  const auto has_slot = [this]() ABSL_SHARED_LOCKS_REQUIRED(slots_.mutex_) {
    return slots_.running_.contains(this);
  };
  return slots_.mutex_.AwaitWithTimeout(absl::Condition(&has_slot), time);
}

void JobSlots::Resize(int64_t count) {
  const absl::MutexLock lock(mutex_);
  count_ = count;
  GiveOut();
}

void JobSlots::GiveOut() {
  while (std::ssize(running_) < count_ && !queue_.empty())
    running_.insert(queue_.extract(queue_.begin()).mapped());
}

}  // namespace cleave
