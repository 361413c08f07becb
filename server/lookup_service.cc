#include "server/lookup_service.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <thread>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/job/columns.h"
#include "core/party/served_table.h"
#include "core/protocol/lookups.h"
#include "server/proposal.h"
#include "server/safeguards.h"

namespace cleave {
namespace {

// Keeps an audit entry's counts up to date without delaying an answer.
class Tally {
 public:
  Tally(const Party& party, AuditEntry& entry)
      : entry_(entry), thread_([this, &party](const std::stop_token& stop) {
          std::mutex mutex;
          std::unique_lock lock(mutex);
          while (!std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1),
                                                         [&] { return stop.stop_requested(); })) {
            if (entry_.bytes == bytes_) continue;
            entry_.rows = rows_;
            entry_.bytes = bytes_;
            party.audit().Record(entry_).IgnoreError();
          }
        }) {}

  ~Tally() {
    thread_.request_stop();
    thread_.join();
    entry_.rows = rows_;
  }

  void Add(const RowCuts& cuts, const Link& leader) {
    rows_ += std::ranges::count(cuts.outcomes, v1::OUTCOME_CUT);
    bytes_ = leader.traffic().sent + static_cast<int64_t>(cuts.values.nbytes());
  }

 private:
  AuditEntry& entry_;
  std::atomic<int64_t> rows_ = 0;
  std::atomic<int64_t> bytes_ = 0;
  std::jthread thread_;
};

}  // namespace

int64_t Allowances::Take(const Grant& grant, int64_t wanted) {
  if (grant.max_rate == 0) return wanted;
  const auto rate = static_cast<double>(grant.max_rate);
  const std::scoped_lock lock(mutex_);
  Bucket& bucket = buckets_.try_emplace({grant.peer, grant.dataset}, rate).first->second;
  bucket.ids = std::min(rate, bucket.ids + rate * std::exchange(bucket.filled, {}).seconds());
  const auto taken = static_cast<int64_t>(std::min(static_cast<double>(wanted), bucket.ids));
  bucket.ids -= static_cast<double>(taken);
  return taken;
}

absl::Status ServeLookups(const Party& party, Allowances& allowances, Link& leader,
                          AuditEntry& entry) {
  const std::string job_id = entry.job;
  ABSL_ASSIGN_OR_RETURN(const Part part, PartFor(party, leader.peer(), job_id));
  const Bottom& bottom = part.bottom.value();
  const AccessRequest request = {leader.peer(), entry.dataset, kUseScore,
                                 bottom.preprocessing.columns()};
  entry.detail = "columns: " + Listed(request.columns, 100);
  const auto allow = [&]() -> absl::StatusOr<Grant> {
    ABSL_RETURN_IF_ERROR(CheckHoldsPart(party, request.peer, job_id));
    ABSL_ASSIGN_OR_RETURN(Grant grant, party.registry().Allow(request));
    ABSL_RETURN_IF_ERROR(AdmitTo({&grant, 1}, bottom));
    return grant;
  };
  ABSL_ASSIGN_OR_RETURN(Grant grant, allow());
  ABSL_RETURN_IF_ERROR(AdmitProtections(party, part));
  const auto read = [&]() -> absl::StatusOr<Dataset> {
    ABSL_ASSIGN_OR_RETURN(const Grant now, party.registry().Allow(request));
    ABSL_ASSIGN_OR_RETURN(Dataset dataset, party.registry().ReadGranted(now));
    ABSL_RETURN_IF_ERROR(CheckOneRowPerId(dataset));
    return dataset;
  };
  ServedTable table(party, request.dataset, part, read, [&](const absl::Status& why) {
    spdlog::warn("{}: scoring: {}", job_id, why.message());
  });
  ABSL_RETURN_IF_ERROR(table.Current().status());
  entry.decision = "allowed";
  ABSL_RETURN_IF_ERROR(party.audit().Record(entry));

  UseComputeThreads(1);
  Tally tally(party, entry);
  Stopwatch allowed;
  const auto look = [&](std::vector<std::string> keys) -> absl::StatusOr<RowCuts> {
    if (keys.empty() || allowed.seconds() > 0.1) {
      ABSL_ASSIGN_OR_RETURN(grant, allow());
      allowed = {};
    }
    const int64_t taken = allowances.Take(grant, std::ssize(keys));
    std::fill(keys.begin() + taken, keys.end(), "");
    ABSL_ASSIGN_OR_RETURN(const LiveTable* const current, table.Current());
    RowCuts cuts = current->Look(keys);
    std::fill(cuts.outcomes.begin() + taken, cuts.outcomes.end(), v1::OUTCOME_OVER_RATE);
    tally.Add(cuts, leader);
    return cuts;
  };
  return PartnerLookups(leader, part, party.notary(), look);
}

}  // namespace cleave
