// A bounded number of places for running jobs. Of the jobs that wait, the oldest gets the next one.
// Safe from any thread.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>

#include "google/protobuf/timestamp.pb.h"

namespace cleave {

class Places {
 public:
  // A job's turn in the queue, and then its place.
  class Ticket {
   public:
    Ticket(Places& places, const google::protobuf::Timestamp& created);
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Whether it is a place within `time`.
    bool Await(std::chrono::milliseconds time) const;

   private:
    friend class Places;

    Places& places_;
    bool placed_ = false;
  };

  explicit Places(int64_t count) : free_(count) {}

 private:
  // Call it with the lock.
  void GiveOut();

  std::mutex mutex_;
  std::condition_variable given_;
  int64_t free_;
  // By when their jobs were created.
  std::multimap<int64_t, Ticket*> queue_;
};

}  // namespace cleave
