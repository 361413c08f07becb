// The gRPC service that the owner's CLI calls. Each handler delegates and converts the status.
#pragma once

#include "cleave/v1/admin.grpc.pb.h"
#include "server/jobs/job_manager.h"
#include "server/scoring/application_scorer.h"
#include "server/scoring/warm_up.h"

namespace cleave {

class AdminService final : public v1::AdminService::Service {
 public:
  AdminService(const PartyFolder& party, JobManager& jobs, ModelServer& models,
               const WarmUp& warm_up)
      : party_(party), jobs_(jobs), models_(models), warm_up_(warm_up) {}

  grpc::Status Train(grpc::ServerContext* context, const v1::TrainRequest* request,
                     v1::TrainResponse* response) override;
  grpc::Status CheckJob(grpc::ServerContext* context, const v1::CheckJobRequest* request,
                        v1::CheckJobResponse* response) override;
  grpc::Status CountOverlap(grpc::ServerContext* context, const v1::CountOverlapRequest* request,
                            grpc::ServerWriter<v1::CountOverlapResponse>* writer) override;
  grpc::Status GetJob(grpc::ServerContext* context, const v1::GetJobRequest* request,
                      v1::GetJobResponse* response) override;
  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override;
  grpc::Status ListJobs(grpc::ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override;
  grpc::Status CancelJob(grpc::ServerContext* context, const v1::CancelJobRequest* request,
                         v1::CancelJobResponse* response) override;
  grpc::Status ResumeJob(grpc::ServerContext* context, const v1::ResumeJobRequest* request,
                         v1::ResumeJobResponse* response) override;
  grpc::Status DecideJob(grpc::ServerContext* context, const v1::DecideJobRequest* request,
                         v1::DecideJobResponse* response) override;
  grpc::Status DeleteJob(grpc::ServerContext* context, const v1::DeleteJobRequest* request,
                         v1::DeleteJobResponse* response) override;
  grpc::Status DescribePeer(grpc::ServerContext* context, const v1::DescribePeerRequest* request,
                            v1::DescribePeerResponse* response) override;
  grpc::Status DiagnosePeer(grpc::ServerContext* context, const v1::DiagnosePeerRequest* request,
                            v1::DiagnosePeerResponse* response) override;
  grpc::Status Predict(grpc::ServerContext* context, const v1::PredictRequest* request,
                       grpc::ServerWriter<v1::PredictResponse>* writer) override;
  grpc::Status Evaluate(grpc::ServerContext* context, const v1::EvaluateRequest* request,
                        v1::EvaluateResponse* response) override;
  grpc::Status CheckDrift(grpc::ServerContext* context, const v1::CheckDriftRequest* request,
                          v1::CheckDriftResponse* response) override;
  grpc::Status ExportPart(grpc::ServerContext* context, const v1::ExportPartRequest* request,
                          grpc::ServerWriter<v1::ExportPartResponse>* writer) override;
  grpc::Status Score(grpc::ServerContext* context, const v1::ScoreRequest* request,
                     v1::ScoreResponse* response) override;
  grpc::Status Deploy(grpc::ServerContext* context, const v1::DeployRequest* request,
                      v1::DeployResponse* response) override;
  grpc::Status ListDeployments(grpc::ServerContext* context,
                               const v1::ListDeploymentsRequest* request,
                               v1::ListDeploymentsResponse* response) override;
  grpc::Status ListTraffic(grpc::ServerContext* context, const v1::ListTrafficRequest* request,
                           v1::ListTrafficResponse* response) override;
  grpc::Status ListStaleTables(grpc::ServerContext* context,
                               const v1::ListStaleTablesRequest* request,
                               v1::ListStaleTablesResponse* response) override;
  grpc::Status GetReplicaLag(grpc::ServerContext* context, const v1::GetReplicaLagRequest* request,
                             v1::GetReplicaLagResponse* response) override;
  grpc::Status ReviewJob(grpc::ServerContext* context, const v1::ReviewJobRequest* request,
                         v1::ReviewJobResponse* response) override;

 private:
  // For a call that a replica refuses.
  grpc::Status HandleAtPrimary(std::string_view call,
                               const std::function<absl::Status()>& body) const;

  const PartyFolder& party_;
  JobManager& jobs_;
  ModelServer& models_;
  const WarmUp& warm_up_;
};

// The same service on the port for applications, where every other call is UNIMPLEMENTED.
class ApplicationService final : public v1::AdminService::Service {
 public:
  ApplicationService(const PartyFolder& party, ApplicationScorer& scorer)
      : party_(party), scorer_(scorer) {}

  grpc::Status Score(grpc::ServerContext* context, const v1::ScoreRequest* request,
                     v1::ScoreResponse* response) override;

 private:
  const PartyFolder& party_;
  ApplicationScorer& scorer_;
};

}  // namespace cleave
