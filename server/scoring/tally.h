// Keeps a scoring call's audit entry, and its party's usage, up to date. It writes them once a
// second, so that no answer waits for the disk.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <thread>

#include "core/base/guarded.h"
#include "core/serving/score_batch.h"
#include "server/partner/peer_call.h"

namespace cleave {

class Tally {
 public:
  // `call` must outlive this. `use` is as in UsageKey.
  Tally(PeerCall& call, std::string_view use);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  void AddReasons() { with_reasons_ = true; }

  // For an answer of that many `rows`, which will bring the link's bytes to `bytes`. `people` has
  // their keys, if this party knows them.
  void Add(int64_t rows, int64_t bytes, std::span<const Asked> people = {});

 private:
  struct Unrecorded {
    int64_t rows = 0;
    People people;
  };

  void UpdateEntry();
  void RecordUsage();

  PeerCall& call_;
  const std::string use_;
  const PersonHasher hash_;
  std::atomic<bool> with_reasons_ = false;
  std::atomic<int64_t> rows_ = 0;
  std::atomic<int64_t> bytes_ = 0;
  Guarded<Unrecorded> unrecorded_;
  std::jthread thread_;
};

}  // namespace cleave
