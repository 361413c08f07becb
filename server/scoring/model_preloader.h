// In a party with replicas, loads each deployed model before it is asked for, with its tables and
// its links. A daemon that takes over from another then answers at once. Safe from any thread.
#pragma once

#include <atomic>
#include <thread>

#include "server/scoring/model_server.h"

namespace cleave {

class ModelPreloader {
 public:
  // Both must outlive this.
  ModelPreloader(const PartyFolder& party, ModelServer& models);

  // Whether the models that were deployed at the start have loaded, or failed to.
  bool done() const { return done_; }

  void Stop() { thread_ = {}; }

 private:
  void Work(const std::stop_token& stop);

  const PartyFolder& party_;
  ModelServer& models_;
  std::atomic<bool> done_;
  std::jthread thread_;
};

}  // namespace cleave
