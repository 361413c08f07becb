// A bounded number of places for running jobs, given out in the order asked for. Safe from any
// thread.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>

namespace cleave {

class Places {
 public:
  // A place in the queue, which is one of the places once it is far enough in front.
  class Ticket {
   public:
    explicit Ticket(Places& places);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Whether it is one within `time`.
    bool Await(std::chrono::milliseconds time) const;

   private:
    Places& places_;
  };

  explicit Places(int64_t count) : count_(count) {}

 private:
  const int64_t count_;
  std::mutex mutex_;
  std::condition_variable moved_;
  std::list<const Ticket*> queue_;
};

}  // namespace cleave
