// A daemon's live scoring as a leader: its aliases, and the models that it keeps loaded.
// Safe from any thread.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

#include "server/jobs/job_manager.h"
#include "server/scoring/batch_scheduler.h"
#include "server/scoring/traffic_meter.h"

namespace cleave {

inline constexpr size_t kMostLoadedModels = 16;

// Whether they are one model with the same settings, under whatever aliases.
bool SameUse(const v1::Deployment& a, const v1::Deployment& b);

class ModelServer {
 public:
  // Both must outlive this.
  ModelServer(const PartyFolder& party, const JobManager& jobs) : party_(party), jobs_(jobs) {}

  // `deadline` is the call's.
  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request,
                                          std::chrono::system_clock::time_point deadline,
                                          bool by_application = false);

  absl::StatusOr<v1::DeployResponse> Deploy(const v1::DeployRequest& request);

  // What an alias or a job's id stands for.
  absl::StatusOr<v1::Deployment> Resolve(const std::string& model);

  // Runs `erase`, then unloads the job's model. FAILED_PRECONDITION: an alias points to it.
  absl::Status Retire(const std::string& job_id, const std::function<absl::Status()>& erase);

  // Loads the model, and waits until every party is ready to score with it, or has failed.
  absl::Status Preload(const v1::Deployment& use, const std::stop_token& stop);

  // These two are for a replica, after its primary has moved an alias or deleted a model.
  void ForgetAliases();
  void Unload(const std::string& job_id);

  void UnloadAll();

  const TrafficMeter& traffic() const { return traffic_; }

 private:
  struct Loaded {
    v1::Deployment use;
    std::shared_ptr<BatchScheduler> scheduler;
  };

  // Null if it is not loaded.
  std::shared_ptr<BatchScheduler> FindLoaded(const v1::Deployment& use)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status CheckNotRetired(const std::string& job_id) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  absl::StatusOr<std::shared_ptr<BatchScheduler>> Load(v1::Deployment use);
  // For a job whose part is deleted. Its models are unloaded once the result is destroyed.
  std::list<Loaded> TakeOut(const std::string& job_id);
  // These three return the deployment and its tables' drift. With `strict`, drift is a failure.
  absl::StatusOr<v1::DeployResponse> Verified(v1::Deployment deployment, bool strict);
  absl::StatusOr<v1::DeployResponse> PointAlias(const v1::Deployment& wanted, bool strict);
  absl::StatusOr<v1::DeployResponse> RollBack(const std::string& alias, bool strict);
  // Changes the aliases in one transaction with the audit entry, unless its job has been deleted.
  absl::Status ChangeAlias(const std::string& alias, AuditEntry entry,
                           const std::function<absl::Status(const Deployments&)>& change);

  const PartyFolder& party_;
  const JobManager& jobs_;
  TrafficMeter traffic_;
  // Held while the aliases are written or a model is deleted, but never while a partner is awaited.
  absl::Mutex changing_ ABSL_ACQUIRED_BEFORE(mutex_);
  absl::Mutex mutex_;
  // What each name that has been asked for stands for.
  std::map<std::string, v1::Deployment> names_ ABSL_GUARDED_BY(mutex_);
  // The jobs whose models have been deleted, which a load that was under way must not bring back.
  std::set<std::string> retired_ ABSL_GUARDED_BY(mutex_);
  // The most recently used first.
  std::list<Loaded> loaded_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
