#include "server/admin/admin_service.h"

#include <functional>
#include <thread>
#include <utility>

#include "absl/time/clock.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/stopwatch.h"
#include "core/base/unicode.h"
#include "core/party/replica/outbox.h"
#include "core/views/model_warnings.h"
#include "server/admin/doctor.h"
#include "server/admin/drift_check.h"
#include "server/admin/job_listing.h"
#include "server/admin/job_review.h"
#include "server/leader/job_control.h"
#include "server/leader/overlap_count.h"
#include "server/leader/partner_calls.h"
#include "server/leader/submission.h"
#include "server/runtime/periodic.h"
#include "server/scoring/stale_tables.h"
#include "server/transport/tls.h"

namespace cleave {
namespace {

constexpr absl::Duration kWatchInterval = absl::Milliseconds(100);

grpc::Status Handle(std::string_view call, const std::function<absl::Status()>& body) {
  const absl::Status status = Guard(body);
  if (status.ok()) return grpc::Status::OK;
  // gRPC sends the message as a header, and drops the call if that is too long.
  constexpr size_t kLongest = 2000;
  const std::string message = Printable(status.message().substr(0, kLongest));
  spdlog::warn("{}: {}", call, message);
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

// Runs `body` with a token that stops when the daemon does, or when the caller hangs up, which
// gRPC's synchronous API only shows when asked.
absl::Status WhileWanted(const grpc::ServerContext& context, const JobManager& jobs,
                         const std::function<absl::Status(const std::stop_token&)>& body) {
  std::stop_source stop;
  const std::stop_callback on_shutdown(jobs.shutdown_token(), [&] { stop.request_stop(); });
  const std::jthread watcher = Every(kWatchInterval, [&] {
    if (context.IsCancelled()) stop.request_stop();
  });
  return body(stop.get_token());
}

}  // namespace

grpc::Status AdminService::HandleAtPrimary(std::string_view call,
                                           const std::function<absl::Status()>& body) const {
  return Handle(call, party_.replication().replica() ? OnlyAtPrimary : body);
}

grpc::Status AdminService::Train(grpc::ServerContext* /*context*/, const v1::TrainRequest* request,
                                 v1::TrainResponse* response) {
  return HandleAtPrimary("train", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(*response->mutable_job_id(), StartTraining(party_, jobs_, *request));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::CheckJob(grpc::ServerContext* context,
                                    const v1::CheckJobRequest* request,
                                    v1::CheckJobResponse* response) {
  return HandleAtPrimary("check", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(*response, RunCheck(party_, jobs_, *request, stop));
      return absl::OkStatus();
    });
  });
}

grpc::Status AdminService::CountOverlap(grpc::ServerContext* context,
                                        const v1::CountOverlapRequest* request,
                                        grpc::ServerWriter<v1::CountOverlapResponse>* writer) {
  const auto report = [writer, watch = Stopwatch()](int64_t done, int64_t total) {
    v1::CountOverlapResponse response;
    v1::Progress& progress = *response.mutable_progress();
    progress.set_done(done);
    progress.set_total(total);
    progress.set_seconds(watch.seconds());
    writer->Write(response);
  };
  return HandleAtPrimary("count", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const v1::CountOverlapResponse counts,
                            cleave::CountOverlap(party_, jobs_, *request, report, stop));
      return writer->Write(counts) ? absl::OkStatus() : Stopped();
    });
  });
}

grpc::Status AdminService::GetJob(grpc::ServerContext* /*context*/,
                                  const v1::GetJobRequest* request, v1::GetJobResponse* response) {
  return Handle("status", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(*response->mutable_job(), jobs_.Get(request->job_id()));
    ABSL_ASSIGN_OR_RETURN(const v1::TrainRequest submitted,
                          party_.jobs().RequestOf(request->job_id()));
    response->set_file(submitted.job());
    for (const std::string& warning : ModelWarnings(response->job()))
      response->add_warnings(warning);
    return absl::OkStatus();
  });
}

grpc::Status AdminService::WatchJob(grpc::ServerContext* /*context*/,
                                    const v1::WatchJobRequest* request,
                                    grpc::ServerWriter<v1::WatchJobResponse>* writer) {
  return Handle("wait", [&]() -> absl::Status {
    for (int64_t epochs = 0;; jobs_.AwaitEnd(request->job_id(), kWatchInterval)) {
      v1::WatchJobResponse response;
      ABSL_ASSIGN_OR_RETURN(*response.mutable_job(), jobs_.Get(request->job_id(), epochs));
      epochs += response.job().epochs_size();
      const bool still =
          response.job().has_ended() || response.job().state() == v1::JOB_STATE_PAUSED;
      if (!writer->Write(response) || still) return absl::OkStatus();
      if (jobs_.shutdown_token().stop_requested()) return jobs_.Explain(Stopped());
    }
  });
}

grpc::Status AdminService::ListJobs(grpc::ServerContext* /*context*/,
                                    const v1::ListJobsRequest* request,
                                    v1::ListJobsResponse* response) {
  return Handle("jobs", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(*response, PageOfJobs(jobs_, *request));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::CancelJob(grpc::ServerContext* /*context*/,
                                     const v1::CancelJobRequest* request,
                                     v1::CancelJobResponse* response) {
  return HandleAtPrimary("cancel", [&]() -> absl::Status {
    ABSL_RETURN_IF_ERROR(cleave::CancelJob(party_, jobs_, request->job_id()));
    ABSL_ASSIGN_OR_RETURN(*response->mutable_job(), jobs_.Get(request->job_id()));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ResumeJob(grpc::ServerContext* /*context*/,
                                     const v1::ResumeJobRequest* request,
                                     v1::ResumeJobResponse* /*response*/) {
  return HandleAtPrimary("resume",
                         [&] { return cleave::ResumeJob(party_, jobs_, request->job_id()); });
}

grpc::Status AdminService::DecideJob(grpc::ServerContext* /*context*/,
                                     const v1::DecideJobRequest* request,
                                     v1::DecideJobResponse* /*response*/) {
  return HandleAtPrimary("decide", [&] {
    const std::string& reason = request->reason();
    const absl::Status rejection = Shareable(
        Error(Cause::kDenied, "the owner rejected this job", reason.empty() ? "." : ": ", reason));
    return jobs_.GiveVerdict(request->job_id(), request->approve() ? absl::OkStatus() : rejection);
  });
}

grpc::Status AdminService::DeleteJob(grpc::ServerContext* /*context*/,
                                     const v1::DeleteJobRequest* request,
                                     v1::DeleteJobResponse* /*response*/) {
  return HandleAtPrimary("delete", [&] {
    return models_.Retire(request->job_id(),
                          [&] { return DeleteJobsPart(party_, jobs_, request->job_id()); });
  });
}

grpc::Status AdminService::DescribePeer(grpc::ServerContext* context,
                                        const v1::DescribePeerRequest* request,
                                        v1::DescribePeerResponse* response) {
  return Handle("grants", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(*response->mutable_offer(), FetchOffer(party_, request->peer(), stop));
      return absl::OkStatus();
    });
  });
}

grpc::Status AdminService::DiagnosePeer(grpc::ServerContext* context,
                                        const v1::DiagnosePeerRequest* request,
                                        v1::DiagnosePeerResponse* response) {
  return Handle("doctor", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(const Card peer, party_.peers().Get(request->peer()));
      *response->mutable_diagnosis() = Diagnose(party_, peer, request->quick(), stop);
      return absl::OkStatus();
    });
  });
}

grpc::Status AdminService::Predict(grpc::ServerContext* context, const v1::PredictRequest* request,
                                   grpc::ServerWriter<v1::PredictResponse>* writer) {
  return HandleAtPrimary("predict", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(PredictionRows rows, RunPrediction(party_, jobs_, *request, stop));
      while (!rows.done()) {
        if (!writer->Write(rows.Next())) return Stopped();
      }
      return absl::OkStatus();
    });
  });
}

grpc::Status AdminService::Evaluate(grpc::ServerContext* context,
                                    const v1::EvaluateRequest* request,
                                    v1::EvaluateResponse* response) {
  return HandleAtPrimary("evaluate", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(*response, RunEvaluation(party_, jobs_, *request, stop));
      return absl::OkStatus();
    });
  });
}

grpc::Status AdminService::CheckDrift(grpc::ServerContext* context,
                                      const v1::CheckDriftRequest* request,
                                      v1::CheckDriftResponse* response) {
  return Handle("drift", [&] {
    return WhileWanted(*context, jobs_, [&](const std::stop_token& stop) -> absl::Status {
      ABSL_ASSIGN_OR_RETURN(*response, RunDriftCheck(party_, jobs_, models_, *request, stop));
      return absl::OkStatus();
    });
  });
}

grpc::Status AdminService::ExportPart(grpc::ServerContext* /*context*/,
                                      const v1::ExportPartRequest* request,
                                      grpc::ServerWriter<v1::ExportPartResponse>* writer) {
  return Handle("export", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const Part part, FinishedPart(party_, jobs_, request->job_id()));
    const std::string file = cleave::ExportPart(part);
    constexpr size_t kPieceBytes = 1 << 20;
    for (size_t start = 0; start < file.size(); start += kPieceBytes) {
      v1::ExportPartResponse response;
      response.set_data(file.substr(start, kPieceBytes));
      if (!writer->Write(response)) return Stopped();
    }
    return absl::OkStatus();
  });
}

grpc::Status AdminService::Score(grpc::ServerContext* context, const v1::ScoreRequest* request,
                                 v1::ScoreResponse* response) {
  return Handle("score", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(*response, models_.Score(*request, context->deadline()));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::Deploy(grpc::ServerContext* /*context*/,
                                  const v1::DeployRequest* request, v1::DeployResponse* response) {
  return HandleAtPrimary("deploy", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(*response, models_.Deploy(*request));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListDeployments(grpc::ServerContext* /*context*/,
                                           const v1::ListDeploymentsRequest* /*request*/,
                                           v1::ListDeploymentsResponse* response) {
  return Handle("deploy", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(const std::vector<v1::Deployment> all, party_.deployments().Current());
    response->mutable_deployments()->Assign(all.begin(), all.end());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListTraffic(grpc::ServerContext* /*context*/,
                                       const v1::ListTrafficRequest* /*request*/,
                                       v1::ListTrafficResponse* response) {
  return Handle("traffic", [&] {
    *response = models_.traffic().LastHour(absl::Now());
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListStaleTables(grpc::ServerContext* /*context*/,
                                           const v1::ListStaleTablesRequest* /*request*/,
                                           v1::ListStaleTablesResponse* response) {
  return Handle("health", [&] {
    for (v1::StaleTable& table : StaleTables()) *response->add_tables() = std::move(table);
    return absl::OkStatus();
  });
}

grpc::Status AdminService::GetReplicaLag(grpc::ServerContext* /*context*/,
                                         const v1::GetReplicaLagRequest* /*request*/,
                                         v1::GetReplicaLagResponse* response) {
  response->set_warming_up(!warm_up_.done());
  if (!party_.replication().replica()) return grpc::Status::OK;
  const ReplicationStatus::Lag lag = party_.replication().lag();
  v1::ReplicaLag& shown = *response->mutable_lag();
  shown.set_primary(party_.config().replication.primary);
  shown.set_seconds(absl::ToDoubleSeconds(absl::AbsDuration(absl::Now() - lag.synced)));
  shown.set_max_seconds(absl::ToDoubleSeconds(lag.most));
  shown.set_failure(Printable(lag.failure.message()));
  return grpc::Status::OK;
}

grpc::Status AdminService::ReviewJob(grpc::ServerContext* /*context*/,
                                     const v1::ReviewJobRequest* request,
                                     v1::ReviewJobResponse* response) {
  return HandleAtPrimary("review", [&]() -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(*response, ReviewOf(party_, jobs_, request->job_id()));
    return absl::OkStatus();
  });
}

grpc::Status ApplicationService::Score(grpc::ServerContext* context,
                                       const v1::ScoreRequest* request,
                                       v1::ScoreResponse* response) {
  return Handle("an application's score", [&]() -> absl::Status {
    // Checked again here, because a connection outlives the pin that let it in.
    ABSL_ASSIGN_OR_RETURN(
        const Application caller,
        ForCaller(party_.applications().ByCertificate(CallerCertificate(*context))));
    ABSL_ASSIGN_OR_RETURN(*response, scorer_.Score(caller, *request, context->deadline()));
    return absl::OkStatus();
  });
}

}  // namespace cleave
