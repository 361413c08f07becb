#include "server/places.h"

#include "google/protobuf/util/time_util.h"

namespace cleave {

Places::Ticket::Ticket(Places& places, const google::protobuf::Timestamp& created)
    : places_(places) {
  const std::scoped_lock lock(places_.mutex_);
  places_.queue_.emplace(google::protobuf::util::TimeUtil::TimestampToMicroseconds(created), this);
  places_.GiveOut();
}

Places::Ticket::~Ticket() {
  const std::scoped_lock lock(places_.mutex_);
  std::erase_if(places_.queue_, [&](const auto& entry) { return entry.second == this; });
  if (placed_) ++places_.free_;
  places_.GiveOut();
}

bool Places::Ticket::Await(std::chrono::milliseconds time) const {
  std::unique_lock lock(places_.mutex_);
  return places_.given_.wait_for(lock, time, [&] { return placed_; });
}

void Places::GiveOut() {
  for (; free_ > 0 && !queue_.empty(); --free_) {
    queue_.extract(queue_.begin()).mapped()->placed_ = true;
  }
  given_.notify_all();
}

}  // namespace cleave
