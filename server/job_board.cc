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
  return Shareable(
      absl::UnavailableError("the daemon stopped while this was running. Start again."));
}

}  // namespace

DeviceScope JobBoard::Compute() const {
  UseComputeThreads(compute_threads_);
  return DeviceScope(device_);
}

absl::Status JobBoard::FailInterruptedJobs() {
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, party_.jobs().List());
  for (v1::Job& job : jobs) {
    if (job.has_ended()) continue;
    MarkEnded(DaemonStopped(), job);
    ABSL_RETURN_IF_ERROR(party_.jobs().Update(job));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<LiveJob>> JobBoard::Open(v1::Job record) {
  record.set_state(v1::JOB_STATE_STARTING);
  *record.mutable_created() = google::protobuf::util::TimeUtil::GetCurrentTime();
  const std::scoped_lock lock(mutex_);
  if (shutdown_.stop_requested()) return DaemonStopped();
  ABSL_RETURN_IF_ERROR(party_.jobs().Add(record));
  spdlog::info("{}: started {}, led by {}", record.id(), Quoted(record.name()), record.leader());
  CountJobStarted(record);
  auto job = std::make_shared<LiveJob>(party_, std::move(record));
  live_[job->id()] = job;
  return job;
}

absl::Status JobBoard::Run(LiveJob& job, const std::function<absl::Status()>& body) {
  const std::stop_callback on_shutdown(shutdown_token(), [&] { job.Stop(); });
  const DeviceScope compute = Compute();
  absl::Status outcome = Explain(Guard(body));
  if (outcome.ok()) {
    spdlog::info("{}: done", job.id());
  } else {
    spdlog::warn("{}: {}", job.id(), Printable(outcome.message()));
  }
  if (const absl::Status stored = job.End(outcome); !stored.ok()) {
    spdlog::error("{}: its end could not be stored: {}", job.id(), stored.message());
    return stored;
  }
  const std::scoped_lock lock(mutex_);
  live_.erase(job.id());
  return outcome;
}

void JobBoard::RunInBackground(std::shared_ptr<LiveJob> job, std::function<absl::Status()> body) {
  const std::scoped_lock lock(mutex_);
  threads_.remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  threads_.push_back(std::async(std::launch::async,
                                [this, job = std::move(job), body = std::move(body)]() mutable {
                                  // The future keeps this closure until it is removed, and `body`
                                  // holds a table.
                                  Run(*job, std::exchange(body, nullptr)).IgnoreError();
                                }));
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

bool JobBoard::AwaitEnd(const std::string& id, std::chrono::milliseconds time) const {
  const std::shared_ptr<LiveJob> live = Find(id);
  return !live || live->AwaitEnd(time);
}

absl::Status JobBoard::Decide(const std::string& id, const absl::Status& verdict) {
  const std::shared_ptr<LiveJob> live = Find(id);
  if (live && live->Decide(verdict)) return absl::OkStatus();
  ABSL_RETURN_IF_ERROR(party_.jobs().Get(id).status());
  return Refused(id, " is not waiting for this party's approval. See: cleave -C DIR status ", id);
}

absl::Status JobBoard::Delete(const std::string& id) {
  ABSL_ASSIGN_OR_RETURN(const v1::Job job, party_.jobs().Get(id));
  if (!job.has_ended())
    return Refused(id, " is still running. Stop it first: cleave -C DIR cancel ", id);
  ABSL_RETURN_IF_ERROR(party_.jobs().DeletePart(id));
  return party_.audit().RecordOwner("delete", "", id, "");
}

void JobBoard::Cancel(const std::string& id) {
  if (const std::shared_ptr<LiveJob> live = Find(id)) live->Stop();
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
