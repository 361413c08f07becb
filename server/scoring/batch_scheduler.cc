#include "server/scoring/batch_scheduler.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/train/inference.h"
#include "server/runtime/log.h"
#include "server/scoring/stale_tables.h"

namespace cleave {
namespace {

constexpr absl::Duration kMaintenanceInterval = absl::Milliseconds(100);

void AddUnavailable(std::span<const Asked> rows, const std::string& party,
                    v1::ScoreResponse& response) {
  for (const Asked& asked : rows) {
    v1::Prediction& row = *response.add_rows();
    row.set_id(asked.id);
    row.set_status(v1::ROW_STATUS_UNAVAILABLE);
    row.add_parties(party);
    row.set_reason(Late(party).message());
  }
}

void Append(v1::ScoreResponse piece, v1::ScoreResponse& response) {
  for (v1::Prediction& row : *piece.mutable_rows()) *response.add_rows() = std::move(row);
  for (const v1::TableVersion& table : piece.tables()) {
    const auto same = [&](const v1::TableVersion& known) {
      return known.party() == table.party() && known.version() == table.version();
    };
    if (std::ranges::none_of(response.tables(), same)) *response.add_tables() = table;
  }
}

}  // namespace

// At most a batch of a caller's rows. One without rows is a check.
struct BatchScheduler::Request {
  void Finish(absl::StatusOr<v1::ScoreResponse> result) {
    if (!std::exchange(finished, true)) promise.set_value(std::move(result));
  }

  std::vector<Asked> rows;
  bool allow_partial;
  // When the worker stops waiting for partners.
  Clock::time_point cutoff;
  // When it stops waiting for an earlier batch, early enough to hear from the other partners.
  Clock::time_point patience = Clock::time_point::max();
  std::promise<absl::StatusOr<v1::ScoreResponse>> promise;
  std::future<absl::StatusOr<v1::ScoreResponse>> answer = promise.get_future();
  bool finished = false;
};

BatchScheduler::BatchScheduler(const PartyFolder& party, Part part, v1::Job record,
                               bool private_lookups)
    : part_(std::move(part)),
      monitor_(part_, std::move(record), party.name(), top().members[top().leader].dataset),
      table_(
          party, top().members[top().leader].dataset, part_,
          [&party, name = top().members[top().leader].dataset] {
            return party.datasets().Unfiltered().Read(name);
          },
          [this](const absl::Status& why) {
            spdlog::warn("{}: scoring: {}", part_.job_id, why.message());
          },
          StalenessReport(top().members[top().leader].dataset)),
      awaited_(party.name()) {
  for (size_t i = 0; i + 1 < top().members.size(); ++i)
    partners_.emplace_back(party, part_, i, private_lookups);
  table_.OnLoad([this](const LiveTable& table) { LogDrift(part_.job_id, monitor_.Loaded(table)); });
  worker_ = std::jthread([this](const std::stop_token& stop) { Work(stop); });
}

void BatchScheduler::Enqueue(const Requests& requests) {
  {
    const absl::MutexLock lock(mutex_);
    queue_.insert(queue_.end(), requests.begin(), requests.end());
  }
  asked_.Signal();
}

absl::StatusOr<v1::ScoreResponse> BatchScheduler::Score(std::vector<Asked> rows, bool allow_partial,
                                                        Clock::time_point deadline) {
  // Half of it is for the worker to score what it has, and half for the answer to reach the caller.
  const Clock::duration margin =
      std::min<Clock::duration>((deadline - Clock::now()) / 4, std::chrono::milliseconds(200));
  Requests requests;
  for (Asked& row : rows) {
    if (requests.empty() || std::ssize(requests.back()->rows) == kScoringBatchRows) {
      requests.push_back(std::make_shared<Request>(std::vector<Asked>(), allow_partial,
                                                   deadline - margin, deadline - 2 * margin));
    }
    requests.back()->rows.push_back(std::move(row));
  }
  Enqueue(requests);
  v1::ScoreResponse response;
  response.set_job_id(part_.job_id);
  *response.mutable_score_names() = ScoreNames(top());
  for (const std::shared_ptr<Request>& request : requests) {
    if (request->answer.wait_until(deadline - margin / 2) == std::future_status::ready) {
      ABSL_ASSIGN_OR_RETURN(v1::ScoreResponse piece, request->answer.get());
      Append(std::move(piece), response);
    } else {
      const absl::MutexLock lock(mutex_);
      std::erase(queue_, request);
      AddUnavailable(request->rows, awaited_, response);
    }
  }
  monitor_.AddScores(response);
  return response;
}

absl::StatusOr<PartyDrifts> BatchScheduler::Check(Clock::time_point deadline) {
  const auto ask = [&] {
    const auto request = std::make_shared<Request>(std::vector<Asked>(), false, deadline);
    Enqueue({request});
    return request->answer.get();
  };
  absl::StatusOr<v1::ScoreResponse> answer = ask();
  for (; answer.status() == StillFetching() && Clock::now() < deadline; answer = ask())
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  ABSL_RETURN_IF_ERROR(answer.status());
  PartyDrifts drifts;
  if (std::optional<v1::PartyDrift> own = monitor_.OfTable()) drifts.Add(*std::move(own));
  for (const v1::TableVersion& table : answer->tables()) {
    if (table.party() == top().members[top().leader].name) continue;
    v1::PartyDrift& drift = *drifts.Add();
    drift.set_party(table.party());
    drift.set_dataset(table.dataset());
    drift.set_state(table.drift());
  }
  return drifts;
}

void BatchScheduler::Awaiting(const std::string& party) {
  const absl::MutexLock lock(mutex_);
  awaited_ = party;
}

BatchScheduler::Requests BatchScheduler::TakeBatch(const std::stop_token& stop) {
  const absl::MutexLock lock(mutex_);
  if (queue_.empty() && !stop.stop_requested())
    asked_.WaitWithTimeout(&mutex_, kMaintenanceInterval);
  Requests requests;
  for (int64_t rows = 0; !queue_.empty(); queue_.pop_front()) {
    rows += std::ssize(queue_.front()->rows);
    if (rows > kScoringBatchRows) break;
    requests.push_back(queue_.front());
  }
  return requests;
}

void BatchScheduler::Work(const std::stop_token& stop) {
  UseComputeThreads(1);
  const std::stop_callback on_stop(stop, [this] { asked_.Signal(); });
  for (Stopwatch maintained; !stop.stop_requested();) {
    const Requests requests = TakeBatch(stop);
    if (maintained.seconds() > 0.1) {
      Guard([&] {
        for (PartnerPool& partner : partners_) partner.Maintain();
        return absl::OkStatus();
      }).IgnoreError();
      maintained = {};
    }
    Run(requests, {}, stop);
  }
}

void BatchScheduler::Run(const Requests& requests, const Earlier& earlier,
                         const std::stop_token& stop) {
  if (requests.empty()) return;
  const absl::Status status = Guard([&] { return Serve(requests, earlier, stop); });
  if (status.ok()) return;
  for (const std::shared_ptr<Request>& request : requests) request->Finish(status);
}

void BatchScheduler::ServeImpatient(const Earlier& earlier, const std::stop_token& stop) {
  const bool overdue =
      std::ranges::any_of(earlier.busy, [&](size_t i) { return partners_[i].overdue(); });
  Requests requests;
  {
    const absl::MutexLock lock(mutex_);
    int64_t rows = 0;
    std::erase_if(queue_, [&](const std::shared_ptr<Request>& request) {
      const bool impatient =
          !request->rows.empty() && (overdue || Clock::now() > request->patience);
      if (!impatient || rows + std::ssize(request->rows) > kScoringBatchRows) return false;
      rows += std::ssize(request->rows);
      requests.push_back(request);
      return true;
    });
  }
  // Masks cancel only among all the partners of one lookup.
  std::vector<size_t> all(partners_.size());
  std::iota(all.begin(), all.end(), 0);
  Run(requests, part_.encryption.traits().sums_partners ? Earlier{all, earlier.advance} : earlier,
      stop);
}

absl::StatusOr<BatchScheduler::Clock::time_point> BatchScheduler::FinishDue(
    const Requests& requests, ScoreBatch& batch, const absl::Status& trouble,
    const std::optional<std::string>& late) {
  size_t first = 0;
  Clock::time_point next = Clock::time_point::max();
  for (const std::shared_ptr<Request>& request : requests) {
    const size_t own = std::exchange(first, first + request->rows.size());
    if (request->finished) continue;
    if (late && Clock::now() < request->cutoff) {
      next = std::min(next, request->cutoff);
    } else if (request->rows.empty() && (!trouble.ok() || late)) {
      request->Finish(trouble.ok() ? Late(late.value()) : trouble);
    } else {
      v1::ScoreResponse response;
      ABSL_RETURN_IF_ERROR(
          batch.Answer(own, request->rows.size(), request->allow_partial, response));
      request->Finish(std::move(response));
    }
  }
  return next;
}

absl::StatusOr<bool> BatchScheduler::AddRoster(const Requests& requests, ScoreBatch& batch,
                                               const absl::Status& trouble,
                                               const std::stop_token& stop, v1::Lookup& lookup) {
  for (PartnerPool& partner : partners_) {
    while (!partner.Settle(std::chrono::milliseconds(10))) {
      if (stop.stop_requested()) return Stopped();
      Awaiting(partner.name());
      ABSL_ASSIGN_OR_RETURN(const Clock::time_point next,
                            FinishDue(requests, batch, trouble, partner.name()));
      if (next == Clock::time_point::max()) return false;
      ServeImpatient({}, stop);
    }
    if (const v1::MaskKey* key = partner.mask_key()) *lookup.mutable_roster()->add_keys() = *key;
  }
  lookup.set_number(++lookups_);
  return true;
}

absl::Status BatchScheduler::Serve(const Requests& requests, const Earlier& earlier,
                                   const std::stop_token& stop) {
  std::vector<Asked> rows;
  for (const auto& request : requests)
    rows.insert(rows.end(), request->rows.begin(), request->rows.end());
  const bool checks =
      std::ranges::any_of(requests, [](const auto& own) { return own->rows.empty(); });
  const absl::StatusOr<LiveTable*> table = checks ? table_.Latest() : table_.Current();
  monitor_.AddRequests(rows, &table_.options());
  ScoreBatch batch(part_, rows, table_.options(), table, &table_.forgotten());
  absl::Status trouble = table.status();

  v1::Lookup lookup;
  lookup.mutable_keys()->Assign(batch.keys().begin(), batch.keys().end());
  lookup.mutable_times()->Assign(batch.times().begin(), batch.times().end());
  lookup.set_reasons(batch.wants_reasons());
  std::vector<size_t> pending;
  for (size_t i = 0; i < partners_.size() && (checks || !batch.keys().empty()); ++i) {
    if (std::ranges::count(earlier.busy, i) > 0) continue;
    partners_[i].Ask(lookup, checks);
    pending.push_back(i);
  }
  if (part_.encryption.traits().sums_partners && !pending.empty()) {
    ABSL_ASSIGN_OR_RETURN(const bool wanted, AddRoster(requests, batch, trouble, stop, lookup));
    if (!wanted) return absl::OkStatus();
  }
  const auto hear = [&](size_t i, std::chrono::milliseconds longest) {
    const std::optional<absl::StatusOr<RowCuts>> answer = partners_[i].Answer(longest);
    if (!answer) return false;
    trouble.Update(answer->status());
    batch.Take(i, *answer);
    return true;
  };
  std::optional<std::string> late;
  const auto advance = [&] {
    if (earlier.advance) earlier.advance();
    std::erase_if(pending, [&](size_t i) { return hear(i, {}); });
    late = pending.empty() ? std::nullopt : std::optional(partners_[pending[0]].name());
    return FinishDue(requests, batch, trouble, late);
  };
  while (!stop.stop_requested()) {
    ABSL_ASSIGN_OR_RETURN(const Clock::time_point next, advance());
    if (next == Clock::time_point::max()) return absl::OkStatus();
    Awaiting(late.value());
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now());
    if (hear(pending[0], std::clamp(left, {}, std::chrono::milliseconds(10)))) {
      pending.erase(pending.begin());
    }
    if (pending.empty()) {
      Awaiting(top().members[top().leader].name);
    } else {
      // If it fails meanwhile, it does so again above.
      Earlier own = {earlier.busy, [&] { advance().IgnoreError(); }};
      own.busy.insert(own.busy.end(), pending.begin(), pending.end());
      ServeImpatient(own, stop);
    }
  }
  return Stopped();
}

}  // namespace cleave
