// A leader's copy of one partner's private table. It is kept in the party's folder, and a new one
// is fetched in the background, over a link of its own. Used by one thread at a time.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/base/stopwatch.h"
#include "core/party/folder.h"
#include "core/serving/private_table.h"

namespace cleave {

// Removes a job's stored tables.
void RemovePrivateTables(const PartyFolder& party, const std::string& job_id);

class PrivateTableFetcher {
 public:
  using Table = std::shared_ptr<const PrivateTable>;

  // `party` and `part` must outlive this.
  PrivateTableFetcher(const PartyFolder& party, const Part& part, size_t partner);
  PrivateTableFetcher(const PrivateTableFetcher&) = delete;
  PrivateTableFetcher& operator=(const PrivateTableFetcher&) = delete;
  ~PrivateTableFetcher() { stop_.request_stop(); }

  // The table to look up in, or why there is none. Nothing if it needs more time than `longest`.
  // With `insist`, a fetch that has just failed is tried again. A new one comes from the
  // partner's `daemon`.
  std::optional<absl::StatusOr<Table>> Await(size_t daemon, bool insist,
                                             std::chrono::milliseconds longest);

  // Why the latest fetch failed, unless another is under way.
  absl::Status failure() const { return fetching_.valid() ? absl::OkStatus() : failure_; }

  // What the partner said of the key of a table that Await gave.
  void Note(const Table& table, v1::KeyState state) {
    if (table == table_) state_ = state;
  }

  // The daemon of the latest fetch, and the time since that ended.
  size_t source() const { return daemon_; }
  double age_seconds() const { return fetched_.seconds(); }

 private:
  // The stored table, unless its key is `outdated`, or else a new one from the partner.
  absl::StatusOr<Table> Fetch(size_t daemon, const std::string& outdated) const;

  const PartyFolder& party_;
  const Part& part_;
  const size_t partner_;
  const Path file_;
  Table table_;
  v1::KeyState state_ = v1::KEY_STATE_DESTROYED;
  absl::Status failure_;
  size_t daemon_ = 0;
  Stopwatch fetched_;
  std::stop_source stop_;
  std::future<absl::StatusOr<Table>> fetching_;
};

}  // namespace cleave
