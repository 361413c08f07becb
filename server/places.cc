#include "server/places.h"

#include <algorithm>

namespace cleave {

Places::Ticket::Ticket(Places& places) : places_(places) {
  const std::scoped_lock lock(places_.mutex_);
  places_.queue_.push_back(this);
}

Places::Ticket::~Ticket() {
  const std::scoped_lock lock(places_.mutex_);
  places_.queue_.remove(this);
  places_.moved_.notify_all();
}

bool Places::Ticket::Await(std::chrono::milliseconds time) const {
  std::unique_lock lock(places_.mutex_);
  const std::list<const Ticket*>& queue = places_.queue_;
  return places_.moved_.wait_for(lock, time, [&] {
    return std::distance(queue.begin(), std::ranges::find(queue, this)) < places_.count_;
  });
}

}  // namespace cleave
