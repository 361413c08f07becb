#include "server/jobs/job_manager.h"

#include <utility>

#include "google/protobuf/util/time_util.h"
#include "spdlog/spdlog.h"

#include "core/base/quotas.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/crypto/processor.h"
#include "core/views/job_states.h"
#include "server/runtime/metrics.h"
#include "server/workers/worker_runner.h"

namespace cleave {
namespace {

absl::Status DaemonStopped() {
  return Shareable(Error(Cause::kInterrupted, "the daemon stopped while this was running."));
}

}  // namespace

JobManager::JobManager(const PartyFolder& party, Clock& clock, c10::Device device)
    : party_(party), clock_(clock), device_(device) {
  Reconfigure();
}

void JobManager::Reconfigure() {
  const Config& config = party_.config();
  compute_threads_ = config.threads.value_or(CpuQuota().value_or(1));
  // A rehearsal has one thread only so that its training repeats on any machine.
  SetCryptoThreads(config.rehearsal ? std::nullopt : config.threads);
  leading_.Resize(config.jobs);
  partnering_.Resize(config.jobs);
  predicting_.Resize(config.jobs);
}

std::shared_ptr<BottomRunner> JobManager::WorkersToPredict(std::stop_token stop) const {
  // If it waited, two parties that predict with each other could each hold what the other needs.
  auto slot = std::make_unique<JobSlots::Ticket>(predicting_, google::protobuf::Timestamp());
  if (!slot->Await({})) return nullptr;
  return RunnerOnWorkers(party_.config().workers, std::move(stop), std::move(slot));
}

DeviceScope JobManager::Compute() const {
  UseComputeThreads(compute_threads_);
  return DeviceScope(device_);
}

absl::StatusOr<std::shared_ptr<ActiveJob>> JobManager::Activate(v1::Job record) {
  ABSL_ASSIGN_OR_RETURN(CheckpointFiles files, party_.jobs().CheckpointsOf(record.id()));
  CountJobStarted(record);
  const auto job = std::make_shared<ActiveJob>(party_, clock_, std::move(record), std::move(files));
  const absl::MutexLock lock(mutex_);
  return active_[job->id()] = job;
}

absl::StatusOr<std::shared_ptr<ActiveJob>> JobManager::Open(v1::Job record,
                                                            const v1::TrainRequest& request) {
  record.set_state(v1::JOB_STATE_STARTING);
  record.set_threads(compute_threads_);
  *record.mutable_created() = google::protobuf::util::TimeUtil::GetCurrentTime();
  const absl::MutexLock changing(changing_);
  if (shutdown_.stop_requested()) return DaemonStopped();
  ABSL_RETURN_IF_ERROR(party_.jobs().Add(record, request));
  spdlog::info("{}: started {}, led by {}", record.id(), Quoted(record.name()), record.leader());
  return Activate(std::move(record));
}

absl::StatusOr<std::shared_ptr<ActiveJob>> JobManager::Reopen(const std::string& id) {
  const absl::MutexLock changing(changing_);
  const std::shared_ptr<ActiveJob> active = Find(id);
  ABSL_ASSIGN_OR_RETURN(v1::Job record, active ? active->Snapshot() : party_.jobs().Get(id));
  if (record.has_ended()) return nullptr;
  return active ? active : Activate(std::move(record));
}

AttemptOutcome JobManager::Work(ActiveJob& job, const std::function<AttemptOutcome()>& body) const {
  const std::stop_callback on_shutdown(shutdown_token(),
                                       [&] { job.lease().Stop(DaemonStopped()); });
  UseComputeThreads(job.Snapshot().threads());
  const DeviceScope device(device_);
  const auto outcome = Guard([&]() -> absl::StatusOr<AttemptOutcome> { return body(); });
  ReturnFreedMemory();
  return outcome.value_or(AttemptOutcome{outcome.status(), Decide(CauseOf(outcome.status()), {})});
}

absl::Status JobManager::Settle(ActiveJob& job, const AttemptOutcome& outcome,
                                const std::string& party) {
  if (outcome.ends_job()) return End(job, outcome.status);
  const bool pauses = outcome.disposition == Disposition::kPause;
  job.Hold(pauses ? v1::JOB_STATE_PAUSED : v1::JOB_STATE_WAITING, party, outcome.status);
  // If the pause cannot be stored, the job is attempted again after a restart, which loses nothing.
  if (pauses) job.Store().IgnoreError();
  return absl::OkStatus();
}

absl::Status JobManager::End(ActiveJob& job, const absl::Status& outcome) {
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
  const absl::MutexLock lock(mutex_);
  active_.erase(job.id());
  return absl::OkStatus();
}

void JobManager::Spawn(std::function<void()> body) {
  const absl::MutexLock lock(mutex_);
  if (shutdown_.stop_requested()) return;
  threads_.remove_if([](const std::future<void>& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  // The future keeps this closure until it is removed, and `body` may hold a table.
  threads_.push_back(std::async(
      std::launch::async, [body = std::move(body)]() mutable { std::exchange(body, nullptr)(); }));
}

std::string JobManager::QueueReason(std::string_view doing) const {
  return absl::StrCat(party_.name(), " ", doing, " at most ", Counted(party_.config().jobs, "job"),
                      " at once (`jobs` in party.yaml).");
}

absl::StatusOr<v1::Job> JobManager::Get(const std::string& id, int64_t after) const {
  // The record comes first, so that one that has ended has all its epochs.
  const std::shared_ptr<ActiveJob> active = Find(id);
  ABSL_ASSIGN_OR_RETURN(v1::Job job, active ? active->Snapshot() : party_.jobs().Get(id));
  ABSL_RETURN_IF_ERROR(party_.jobs().LoadEpochs(after, job));
  return job;
}

absl::StatusOr<std::vector<v1::Job>> JobManager::List(std::string_view after, int64_t limit,
                                                      bool newest_first) const {
  ABSL_ASSIGN_OR_RETURN(std::vector<v1::Job> jobs, newest_first
                                                       ? party_.jobs().ListNewestFirst(after, limit)
                                                       : party_.jobs().List(after, limit));
  for (v1::Job& job : jobs) {
    if (const std::shared_ptr<ActiveJob> active = Find(job.id())) job = active->Snapshot();
  }
  return jobs;
}

absl::StatusOr<std::vector<v1::Job>> JobManager::ListNeedingAttention() const {
  absl::ReleasableMutexLock lock(mutex_);
  std::set<std::string> ids = noted_;
  for (const auto& [id, job] : active_) ids.insert(id);
  lock.Release();
  std::vector<v1::Job> jobs;
  for (const std::string& id : ids) {
    const std::shared_ptr<ActiveJob> active = Find(id);
    ABSL_ASSIGN_OR_RETURN(v1::Job job, active ? active->Snapshot() : party_.jobs().Get(id));
    if (NeedsAttention(job)) jobs.push_back(std::move(job));
  }
  return jobs;
}

void JobManager::NoteAttention(const v1::Job& record) {
  if (!NeedsAttention(record)) return;
  const absl::MutexLock lock(mutex_);
  noted_.insert(record.id());
}

void JobManager::AwaitEnd(const std::string& id, absl::Duration time) const {
  if (const std::shared_ptr<ActiveJob> active = Find(id)) active->AwaitEnd(time);
}

absl::Status JobManager::GiveVerdict(const std::string& id, const absl::Status& verdict) {
  const std::shared_ptr<ActiveJob> active = Find(id);
  if (active && active->TakeVerdict(verdict)) return absl::OkStatus();
  const absl::MutexLock changing(changing_);
  ABSL_ASSIGN_OR_RETURN(v1::Job record, active ? active->Snapshot() : party_.jobs().Get(id));
  std::vector<std::string> datasets;
  const auto decide = [&](v1::Job& edited) {
    for (v1::ModelUse& use : *edited.mutable_uses()) {
      if (use.has_approved()) continue;
      use.set_approved(verdict.ok());
      datasets.push_back(use.dataset());
    }
  };
  decide(record);
  if (datasets.empty())
    return Refused(id, " is not waiting for this party's approval. See: cleave -C DIR status ", id);
  ABSL_RETURN_IF_ERROR(
      party_.Change({.action = verdict.ok() ? "approve" : "reject",
                     .dataset = Listed(datasets),
                     .job = id,
                     .detail = "the model's first use"},
                    [&](const Stores& stores) { return stores.jobs().Update(record); }));
  if (active) active->Edit(decide);
  return absl::OkStatus();
}

absl::Status JobManager::Delete(const std::string& id) {
  const absl::MutexLock changing(changing_);
  const std::shared_ptr<ActiveJob> active = Find(id);
  ABSL_ASSIGN_OR_RETURN(v1::Job record, active ? active->Snapshot() : party_.jobs().Get(id));
  if (!record.has_ended())
    return Refused(id, " has not ended. Stop it first: cleave -C DIR cancel ", id);
  record.set_deleted(true);
  const auto store = [&] {
    return party_.Change({.action = "delete", .job = id},
                         [&](const Stores& stores) { return stores.jobs().Update(record); });
  };
  // Removing a file cannot be rolled back, so it comes last, unless the record needs the room.
  absl::Status stored = store();
  if (CauseOf(stored) == Cause::kDiskFull) {
    party_.jobs().DeletePart(id).IgnoreError();
    stored = store();
  }
  ABSL_RETURN_IF_ERROR(stored);
  {
    const absl::MutexLock lock(mutex_);
    active_.erase(id);
  }
  return party_.jobs().DeletePart(id);
}

absl::Status JobManager::Amend(const std::string& id, const std::function<void(v1::Job&)>& edit) {
  const absl::MutexLock changing(changing_);
  if (const std::shared_ptr<ActiveJob> active = Find(id)) {
    active->Edit(edit);
    NoteAttention(active->Snapshot());
    return active->Store();
  }
  ABSL_ASSIGN_OR_RETURN(v1::Job record, party_.jobs().Get(id));
  edit(record);
  NoteAttention(record);
  return party_.jobs().Update(record);
}

void JobManager::Shutdown() {
  shutdown_.request_stop();
  absl::ReleasableMutexLock lock(mutex_);
  const std::list<std::future<void>> threads = std::exchange(threads_, {});
  lock.Release();
  for (const std::future<void>& thread : threads) thread.wait();
}

absl::Status JobManager::Explain(const absl::Status& outcome) const {
  return CauseOf(outcome) == Cause::kCancelled && shutdown_.stop_requested() ? DaemonStopped()
                                                                             : outcome;
}

std::shared_ptr<ActiveJob> JobManager::Find(const std::string& id) const {
  const absl::MutexLock lock(mutex_);
  const auto found = active_.find(id);
  return found == active_.end() ? nullptr : found->second;
}

}  // namespace cleave
