#include "server/job_board.h"

#include <utility>

#include "google/protobuf/util/time_util.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "server/monitor.h"

namespace cleave {
namespace {

absl::Status DaemonStopped() {
  return Shareable(absl::UnavailableError("the daemon stopped while this was running."));
}

}  // namespace

DeviceScope JobBoard::Compute() const {
  UseComputeThreads(compute_threads_);
  return DeviceScope(device_);
}

absl::StatusOr<std::shared_ptr<LiveJob>> JobBoard::MakeLive(v1::Job record) {
  ABSL_ASSIGN_OR_RETURN(CheckpointFiles files, party_.jobs().CheckpointsOf(record.id()));
  CountJobStarted(record);
  const auto job = std::make_shared<LiveJob>(party_, std::move(record), std::move(files));
  return live_[job->id()] = job;
}

absl::StatusOr<std::shared_ptr<LiveJob>> JobBoard::Open(v1::Job record,
                                                        const v1::TrainRequest& request) {
  record.set_state(v1::JOB_STATE_STARTING);
  record.set_threads(compute_threads_);
  *record.mutable_created() = google::protobuf::util::TimeUtil::GetCurrentTime();
  const std::scoped_lock lock(mutex_);
  if (shutdown_.stop_requested()) return DaemonStopped();
  ABSL_RETURN_IF_ERROR(party_.jobs().Add(record, request));
  spdlog::info("{}: started {}, led by {}", record.id(), Quoted(record.name()), record.leader());
  return MakeLive(std::move(record));
}

absl::StatusOr<std::shared_ptr<LiveJob>> JobBoard::Reopen(const std::string& id, bool again) {
  const std::scoped_lock lock(mutex_);
  const auto live = live_.find(id);
  ABSL_ASSIGN_OR_RETURN(v1::Job record,
                        live == live_.end() ? party_.jobs().Get(id) : live->second->Snapshot());
  if (!record.has_ended()) return live == live_.end() ? MakeLive(std::move(record)) : live->second;
  if (!again || !FailedOnFullDisk(record)) return nullptr;
  record.clear_ended();
  record.clear_failure();
  record.set_state(v1::JOB_STATE_PAUSED);
  ABSL_RETURN_IF_ERROR(party_.jobs().Update(record));
  return MakeLive(std::move(record));
}

absl::Status JobBoard::Work(LiveJob& job, const std::function<absl::Status()>& body) const {
  const std::stop_callback on_shutdown(shutdown_token(), [&] { job.Stop(DaemonStopped()); });
  UseComputeThreads(job.Snapshot().threads());
  const DeviceScope device(device_);
  absl::Status outcome = job.Explain(Guard(body));
  ReturnFreedMemory();
  return outcome;
}

absl::Status JobBoard::End(LiveJob& job, const absl::Status& outcome) {
  if (job.Snapshot().has_ended()) return absl::OkStatus();
  if (outcome.ok()) {
    spdlog::info("{}: done", job.id());
  } else {
    spdlog::warn("{}: {}", job.id(), Printable(outcome.message()));
  }
  if (absl::Status stored = job.End(outcome); !stored.ok()) {
    spdlog::error("{}: its end could not be stored: {}", job.id(), stored.message());
    return stored;
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(live_, [&](const auto& entry) { return entry.second.get() == &job; });
  return absl::OkStatus();
}

void JobBoard::Spawn(std::function<void()> body) {
  const std::scoped_lock lock(mutex_);
  if (shutdown_.stop_requested()) return;
  threads_.remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  // The future keeps this closure until it is removed, and `body` may hold a table.
  threads_.push_back(std::async(
      std::launch::async, [body = std::move(body)]() mutable { std::exchange(body, nullptr)(); }));
}

std::string JobBoard::QueueReason(std::string_view doing) const {
  return absl::StrCat(party_.name(), " ", doing, " at most ", Counted(party_.config().jobs, "job"),
                      " at once (`jobs` in party.yaml).");
}

absl::StatusOr<v1::Job> JobBoard::Get(const std::string& id, int64_t after) const {
  // The record comes first, so that one that has ended has all its epochs.
  const std::shared_ptr<LiveJob> live = Find(id);
  ABSL_ASSIGN_OR_RETURN(v1::Job job, live ? live->Snapshot() : party_.jobs().Get(id));
  ABSL_RETURN_IF_ERROR(party_.jobs().LoadEpochs(after, job));
  return job;
}

absl::StatusOr<std::vector<v1::Job>> JobBoard::List() const {
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, party_.jobs().List());
  for (v1::Job& job : jobs) {
    if (const std::shared_ptr<LiveJob> live = Find(job.id())) job = live->Snapshot();
  }
  return jobs;
}

void JobBoard::AwaitEnd(const std::string& id, std::chrono::milliseconds time) const {
  if (const std::shared_ptr<LiveJob> live = Find(id)) live->AwaitEnd(time);
}

absl::Status JobBoard::Decide(const std::string& id, const absl::Status& verdict) {
  const std::shared_ptr<LiveJob> live = Find(id);
  if (live && live->Decide(verdict)) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(party_.jobs().Get(id).status());
  return Refused(id, " is not waiting for this party's approval. See: cleave -C DIR status ", id);
}

absl::Status JobBoard::Delete(const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, Get(id));
  if (!job.has_ended())
    return Refused(id, " has not ended. Stop it first: cleave -C DIR cancel ", id);
  ABSL_RETURN_IF_ERROR(party_.jobs().DeletePart(id));
  ABSL_RETURN_IF_ERROR(Amend(id, [](v1::Job& record) { record.set_deleted(true); }));
  return party_.audit().RecordOwner("delete", "", id, "");
}

absl::Status JobBoard::Amend(const std::string& id, const std::function<void(v1::Job&)>& edit) {
  const std::scoped_lock lock(mutex_);
  if (const auto live = live_.find(id); live != live_.end()) {
    live->second->Edit(edit);
    return live->second->Store();
  }
  ABSL_ASSIGN_OR_RETURN(v1::Job record, party_.jobs().Get(id));
  edit(record);
  return party_.jobs().Update(record);
}

void JobBoard::Shutdown() {
  shutdown_.request_stop();
  std::unique_lock lock(mutex_);
  const std::list<std::future<void>> threads = std::exchange(threads_, {});
  lock.unlock();
  for (const std::future<void>& thread : threads) thread.wait();
}

absl::Status JobBoard::Explain(const absl::Status& outcome) const {
  return absl::IsCancelled(outcome) && shutdown_.stop_requested() ? DaemonStopped() : outcome;
}

std::shared_ptr<LiveJob> JobBoard::Find(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = live_.find(id);
  return found == live_.end() ? nullptr : found->second;
}

}  // namespace cleave
