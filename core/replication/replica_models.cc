#include "core/replication/replica_models.h"

#include <utility>

#include "absl/time/clock.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"

namespace cleave {

absl::Status ReplicaModels::FetchPiece(const FetchModel& fetch, const std::string& job_id,
                                       const std::string& version) {
  Database& database = stores_.database();
  if (std::exchange(fetching_, version) != version) blob_.clear();
  ABSL_ASSIGN_OR_RETURN(
      const auto held,
      database.Run("SELECT part_step FROM jobs WHERE id = ? AND part_step IS NOT NULL", {job_id}));
  v1::FetchModelRequest request;
  request.set_job_id(job_id);
  request.set_offset(std::ssize(blob_));
  if (!held.empty()) request.set_held_step(std::stoll(held[0][0]));
  ABSL_ASSIGN_OR_RETURN(const v1::FetchModelResponse response, fetch(request));
  blob_ += response.piece();
  if (!response.last()) return absl::OkStatus();
  const std::string blob = std::exchange(blob_, {});
  // In one transaction, so that no record is ever without its part.
  return database.Transact([&](Database& transaction) -> absl::Status {
    const JobRecords jobs(transaction, stores_.folder());
    absl::Status stored = jobs.Add(response.job(), {});
    if (absl::IsAlreadyExists(stored)) stored = jobs.Update(response.job());
    ABSL_RETURN_IF_ERROR(stored);
    if (!request.has_held_step() || request.held_step() != response.step())
      ABSL_RETURN_IF_ERROR(jobs.SavePart(job_id, response.step(), blob));
    return transaction.Run("INSERT OR REPLACE INTO replica_models VALUES (?, ?)", {job_id, version})
        .status();
  });
}

absl::StatusOr<bool> ReplicaModels::FetchSome(const FetchModel& fetch, double seconds) {
  const Stopwatch watch;
  ABSL_ASSIGN_OR_RETURN(
      const auto wanted,
      stores_.database().Run("SELECT job, wanted.version FROM model_versions AS wanted LEFT JOIN "
                             "replica_models AS held USING (job) WHERE held.version IS NOT "
                             "wanted.version ORDER BY wanted.version = ? DESC, held.version IS "
                             "NULL DESC, wanted.rowid DESC",
                             {fetching_}));
  std::erase_if(unreadable_, [](const auto& entry) { return entry.second < absl::Now(); });
  for (const Database::Row& model : wanted) {
    if (unreadable_.contains(model[1])) continue;
    absl::Status fetched;
    do {
      if (watch.seconds() > seconds) return true;
      fetched = FetchPiece(fetch, model[0], model[1]);
    } while (fetched.ok() && !blob_.empty());
    // A model that has just been deleted, or whose file is lost, must not hold up the others.
    if (!absl::IsNotFound(fetched)) ABSL_RETURN_IF_ERROR(fetched);
    if (!fetched.ok()) unreadable_[model[1]] = absl::Now() + absl::Seconds(10);
  }
  return false;
}

absl::StatusOr<bool> ReplicaModels::LacksDeployed(Database& transaction,
                                                  const v1::FollowedTable& deployments) const {
  ABSL_ASSIGN_OR_RETURN(
      const auto records,
      transaction.Run(
          "SELECT unhex(value->>2), max(value->>0) FROM json_each(?) GROUP BY value->>1",
          {deployments.rows()}));
  for (const Database::Row& record : records) {
    v1::Deployment deployment;
    if (!deployment.ParseFromString(record[0])) continue;
    ABSL_ASSIGN_OR_RETURN(
        const auto lacked,
        transaction.Run("SELECT version FROM model_versions WHERE job = ?1 AND version NOT IN "
                        "(SELECT version FROM replica_models WHERE job = ?1)",
                        {deployment.job_id()}));
    if (!lacked.empty() && !unreadable_.contains(lacked[0][0])) return true;
  }
  return false;
}

absl::Status ReplicaModels::RemoveDeleted(std::vector<std::string>& removed) const {
  ABSL_ASSIGN_OR_RETURN(const auto rows,
                        stores_.database().Run("SELECT job FROM replica_models WHERE job NOT IN "
                                               "(SELECT job FROM model_versions)"));
  for (const std::string& id : FirstColumn(rows)) {
    ABSL_RETURN_IF_ERROR(stores_.database().Transact([&](Database& transaction) -> absl::Status {
      ABSL_RETURN_IF_ERROR(JobRecords(transaction, stores_.folder()).DeletePart(id));
      ABSL_RETURN_IF_ERROR(transaction.Run("DELETE FROM jobs WHERE id = ?", {id}).status());
      return transaction.Run("DELETE FROM replica_models WHERE job = ?", {id}).status();
    }));
    removed.push_back(id);
  }
  return absl::OkStatus();
}

}  // namespace cleave
