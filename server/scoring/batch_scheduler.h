// One model that stays loaded, with its table and its links. A thread of its own, which takes no
// job slot, scores together all the requests that are waiting. Safe from any thread.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "core/serving/score_batch.h"
#include "core/serving/served_table.h"
#include "core/views/drift.h"
#include "server/scoring/drift_monitor.h"
#include "server/scoring/partner_pool.h"

namespace cleave {

class BatchScheduler {
 public:
  using Clock = std::chrono::steady_clock;

  // `party` must outlive this. `part` has a top, whose members name the datasets to score from.
  // `record` is its job's.
  BatchScheduler(const PartyFolder& party, Part part, v1::Job record, bool private_lookups);

  // Returns by `deadline`, with whatever is missing by then as unavailable.
  absl::StatusOr<v1::ScoreResponse> Score(std::vector<Asked> rows, bool allow_partial,
                                          Clock::time_point deadline);

  // How each party's table, as it is now, compares with training. Fails if some party cannot score.
  absl::StatusOr<PartyDrifts> Check(Clock::time_point deadline);

  const Part& part() const { return part_; }
  const Top& top() const { return part_.top.value(); }

 private:
  struct Request;
  using Requests = std::vector<std::shared_ptr<Request>>;

  // The batches that are still waiting while a later one is served.
  struct Earlier {
    // The partners that owe them an answer. They count as late for the later one.
    std::vector<size_t> busy;
    // Takes those answers, and finishes the requests that are due. Null if there is no such batch.
    std::function<void()> advance;
  };

  void Enqueue(const Requests& requests);
  void Work(const std::stop_token& stop);
  Requests TakeBatch(const std::stop_token& stop);
  void Run(const Requests& requests, const Earlier& earlier, const std::stop_token& stop);
  absl::Status Serve(const Requests& requests, const Earlier& earlier, const std::stop_token& stop);
  // While a batch waits for partners, this serves without them the queued requests that
  // should not wait too.
  void ServeImpatient(const Earlier& earlier, const std::stop_token& stop);
  // Answers those that cannot wait for the `late` partner, if there is one. Returns the next
  // cutoff.
  static absl::StatusOr<Clock::time_point> FinishDue(const Requests& requests, ScoreBatch& batch,
                                                     const absl::Status& trouble,
                                                     const std::optional<std::string>& late);
  // Masks are among all partners, so every connection settles before any is asked. Returns whether
  // a request is still waiting by then.
  absl::StatusOr<bool> AddRoster(const Requests& requests, ScoreBatch& batch,
                                 const absl::Status& trouble, const std::stop_token& stop,
                                 v1::Lookup& lookup);
  void Awaiting(const std::string& party);

  const Part part_;
  DriftMonitor monitor_;
  // The worker's alone.
  ServedTable table_;
  std::deque<PartnerPool> partners_;
  int64_t lookups_ = 0;

  absl::Mutex mutex_;
  absl::CondVar asked_;
  std::deque<std::shared_ptr<Request>> queue_ ABSL_GUARDED_BY(mutex_);
  // The party that the worker is waiting for.
  std::string awaited_ ABSL_GUARDED_BY(mutex_);
  std::jthread worker_;
};

}  // namespace cleave
