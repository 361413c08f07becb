// A client for admin.proto, through which the CLI calls a party's own daemon.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "cleave/v1/admin.pb.h"
#include "core/base/files.h"

namespace cleave {

class Admin {
 public:
  // Waits up to `patience` for the daemon, which may be just starting.
  // UNAVAILABLE: it is not running. The message says how to start it.
  static absl::StatusOr<Admin> Connect(
      const Path& folder, std::chrono::milliseconds patience = std::chrono::seconds(3));

  // Returns the job's id. Like WatchJob, it waits out a restart of the daemon, for up to the
  // party's retry time. `file_name` is for messages, and `request` has any other settings.
  absl::StatusOr<std::string> Train(const std::string& job, const std::string& file_name,
                                    v1::TrainRequest request = {}) const;
  absl::StatusOr<v1::CheckJobResponse> CheckJob(const std::string& job,
                                                const std::string& file_name) const;
  // Returns the last response, which has the counts.
  absl::StatusOr<v1::CountOverlapResponse> CountOverlap(
      const std::string& job, const std::string& file_name,
      const std::function<void(const v1::Progress&)>& advanced) const;
  absl::StatusOr<v1::Job> GetJob(const std::string& id) const;
  absl::StatusOr<v1::GetJobResponse> GetJobAndFile(const std::string& id) const;
  // One page of the jobs that follow the job with the id `after`, which may be empty. `request` has
  // any other settings.
  absl::StatusOr<v1::ListJobsResponse> ListJobs(const std::string& after, int page_size,
                                                v1::ListJobsRequest request = {}) const;
  absl::StatusOr<v1::Job> CancelJob(const std::string& id) const;
  absl::Status ResumeJob(const std::string& id) const;
  absl::StatusOr<v1::ReviewJobResponse> ReviewJob(const std::string& id) const;
  absl::Status DecideJob(const std::string& id, bool approve, const std::string& reason) const;
  absl::Status DeleteJob(const std::string& id) const;
  absl::StatusOr<v1::Offer> DescribePeer(const std::string& peer) const;
  absl::StatusOr<v1::Diagnosis> DiagnosePeer(const std::string& peer, bool quick = false) const;
  // Uses gRPC's standard health service.
  absl::Status CheckHealth() const;
  absl::StatusOr<std::string> ExportPart(const std::string& id) const;

  // Calls `changed` with the job and all its epochs so far, until the job ends or is paused. Then
  // returns the job.
  absl::StatusOr<v1::Job> WatchJob(const std::string& id,
                                   const std::function<void(const v1::Job&)>& changed) const;

  // Merges the streamed responses into one.
  absl::StatusOr<v1::PredictResponse> Predict(const v1::PredictRequest& request) const;
  absl::StatusOr<v1::EvaluateResponse> Evaluate(const v1::EvaluateRequest& request) const;
  absl::StatusOr<v1::CheckDriftResponse> CheckDrift(const v1::CheckDriftRequest& request) const;
  // The daemon answers within `timeout`.
  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request,
                                          absl::Duration timeout) const;
  absl::StatusOr<v1::DeployResponse> Deploy(const v1::DeployRequest& request) const;
  absl::StatusOr<v1::ListDeploymentsResponse> ListDeployments() const;
  absl::StatusOr<v1::ListTrafficResponse> ListTraffic() const;
  absl::StatusOr<v1::ListStaleTablesResponse> ListStaleTables() const;
  absl::StatusOr<v1::GetReplicaLagResponse> GetReplicaLag() const;

 private:
  struct Connection;

  explicit Admin(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  std::shared_ptr<Connection> connection_;
};

}  // namespace cleave
