#include "client/admin.h"

#include <future>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "google/protobuf/wrappers.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"

#include "cleave/v1/admin.grpc.pb.h"
#include "client/console.h"
#include "core/base/key.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/party/layout.h"

namespace cleave {

struct Admin::Connection {
  using Stub = v1::AdminService::Stub;

  absl::Status Convert(const grpc::Status& status) const {
    if (status.error_code() == grpc::UNAVAILABLE &&
        channel->GetState(false) != GRPC_CHANNEL_READY) {
      return Error(absl::StatusCode::kUnavailable, folder.string(), ": the daemon went away (",
                   status.error_message(), ").");
    }
    return {CodeFromNumber(status.error_code()), status.error_message()};
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request,
                                absl::Duration timeout = absl::InfiniteDuration()) const {
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    Response response;
    ABSL_RETURN_IF_ERROR(Convert((*stub.*method)(&context, request, &response)));
    return response;
  }

  template <typename Request, typename Response, typename Take>
  absl::Status Stream(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, const Take& take) const {
    grpc::ClientContext context;
    const auto reader = (*stub.*method)(&context, request);
    for (Response response; reader->Read(&response);) take(response);
    return Convert(reader->Finish());
  }

  // Retries `call` while the daemon is unavailable.
  template <typename Call>
  std::invoke_result_t<Call> Persist(const Call& call) const {
    for (;;) {
      auto result = call();
      if (!absl::IsUnavailable(result.status())) return result;
      const absl::Duration retry = ReadFolderConfig(folder).value_or(Config()).retry;
      if (retry == absl::ZeroDuration()) return result;
      PrintMessage(absl::StrCat("The daemon went away. Waiting for it to start again: cleaved ",
                                ShellWord(folder.string())));
      // A daemon that is stopping still answers for a moment.
      channel->WaitForStateChange(GRPC_CHANNEL_READY,
                                  std::chrono::system_clock::now() + std::chrono::seconds(10));
      if (!channel->WaitForConnected(absl::ToChronoTime(absl::Now() + retry))) return result;
    }
  }

  Path folder;
  AdminSocket socket;
  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<Stub> stub;
};

namespace {

template <typename Request>
Request AboutJob(const std::string& id) {
  Request request;
  request.set_job_id(Printable(id));
  return request;
}

}  // namespace

absl::StatusOr<Admin> Admin::Connect(const Path& folder, std::chrono::milliseconds patience) {
  ABSL_ASSIGN_OR_RETURN(AdminSocket socket, AdminSocket::In(folder));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Another folder may have had this descriptor's number, and so this address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 100);
  const std::shared_ptr<grpc::Channel> channel =
      grpc::CreateCustomChannel(socket.Address(), grpc::InsecureChannelCredentials(), arguments);
  if (!channel->WaitForConnected(std::chrono::system_clock::now() + patience)) {
    return Error(absl::StatusCode::kUnavailable, folder.string(),
                 ": this party's daemon is not running. Start it with: cleaved ",
                 ShellWord(folder.string()));
  }
  return Admin(std::make_shared<Connection>(folder, std::move(socket), channel,
                                            v1::AdminService::NewStub(channel)));
}

absl::StatusOr<std::string> Admin::Train(const std::string& job, const std::string& file_name,
                                         v1::TrainRequest request) const {
  request.set_job(job);
  request.set_file_name(Printable(file_name));
  if (request.request_id().empty())
    request.set_request_id(absl::BytesToHexString(AsChars(Key::Fresh().bytes())));
  ABSL_ASSIGN_OR_RETURN(const auto response, connection_->Persist([&] {
    return connection_->Call(&Connection::Stub::Train, request);
  }));
  return response.job_id();
}

absl::StatusOr<v1::CheckJobResponse> Admin::CheckJob(const std::string& job,
                                                     const std::string& file_name) const {
  v1::CheckJobRequest request;
  request.set_job(job);
  request.set_file_name(Printable(file_name));
  return connection_->Call(&Connection::Stub::CheckJob, request);
}

absl::StatusOr<v1::CountOverlapResponse> Admin::CountOverlap(
    const std::string& job, const std::string& file_name,
    const std::function<void(const v1::Progress&)>& advanced) const {
  v1::CountOverlapRequest request;
  request.set_job(job);
  request.set_file_name(Printable(file_name));
  v1::CountOverlapResponse last;
  ABSL_RETURN_IF_ERROR(connection_->Stream(&Connection::Stub::CountOverlap, request,
                                           [&](const v1::CountOverlapResponse& response) {
                                             if (response.has_progress())
                                               advanced(response.progress());
                                             last = response;
                                           }));
  return last;
}

absl::StatusOr<v1::GetJobResponse> Admin::GetJobAndFile(const std::string& id) const {
  return connection_->Call(&Connection::Stub::GetJob, AboutJob<v1::GetJobRequest>(id));
}

absl::StatusOr<v1::Job> Admin::GetJob(const std::string& id) const {
  ABSL_ASSIGN_OR_RETURN(const v1::GetJobResponse response, GetJobAndFile(id));
  return response.job();
}

absl::StatusOr<v1::ListJobsResponse> Admin::ListJobs(const std::string& after, int page_size,
                                                     v1::ListJobsRequest request) const {
  request.set_page_token(Printable(after));
  request.set_page_size(page_size);
  return connection_->Call(&Connection::Stub::ListJobs, request);
}

absl::StatusOr<v1::ReviewJobResponse> Admin::ReviewJob(const std::string& id) const {
  return connection_->Call(&Connection::Stub::ReviewJob, AboutJob<v1::ReviewJobRequest>(id));
}

absl::StatusOr<v1::GetReplicaLagResponse> Admin::GetReplicaLag() const {
  return connection_->Call(&Connection::Stub::GetReplicaLag, v1::GetReplicaLagRequest(),
                           absl::Seconds(3));
}

absl::Status Admin::DecideJob(const std::string& id, bool approve,
                              const std::string& reason) const {
  auto request = AboutJob<v1::DecideJobRequest>(id);
  request.set_approve(approve);
  request.set_reason(Printable(reason));
  return connection_->Call(&Connection::Stub::DecideJob, request).status();
}

absl::Status Admin::ResumeJob(const std::string& id) const {
  const auto request = AboutJob<v1::ResumeJobRequest>(id);
  const auto call = [&] { return connection_->Call(&Connection::Stub::ResumeJob, request); };
  return connection_->Persist(call).status();
}

absl::Status Admin::DeleteJob(const std::string& id) const {
  return connection_->Call(&Connection::Stub::DeleteJob, AboutJob<v1::DeleteJobRequest>(id))
      .status();
}

absl::StatusOr<v1::Offer> Admin::DescribePeer(const std::string& peer) const {
  v1::DescribePeerRequest request;
  request.set_peer(Printable(peer));
  ABSL_ASSIGN_OR_RETURN(const auto response,
                        connection_->Call(&Connection::Stub::DescribePeer, request));
  return response.offer();
}

absl::StatusOr<v1::Diagnosis> Admin::DiagnosePeer(const std::string& peer, bool quick) const {
  v1::DiagnosePeerRequest request;
  request.set_quick(quick);
  request.set_peer(Printable(peer));
  ABSL_ASSIGN_OR_RETURN(const auto response,
                        connection_->Call(&Connection::Stub::DiagnosePeer, request));
  return response.diagnosis();
}

absl::Status Admin::CheckHealth() const {
  // gRPC ships no headers for the health service. These two have the wire format of its messages.
  const google::protobuf::StringValue request;
  google::protobuf::Int32Value response;
  constexpr int kServing = 1;
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(3));
  std::promise<grpc::Status> answer;
  grpc::TemplatedGenericStub<google::protobuf::StringValue, google::protobuf::Int32Value>(
      connection_->channel)
      .UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [&](const grpc::Status& status) { answer.set_value(status); });
  ABSL_RETURN_IF_ERROR(connection_->Convert(answer.get_future().get()));
  return response.value() == kServing ? absl::OkStatus()
                                      : absl::UnavailableError("the daemon is stopping.");
}

absl::StatusOr<v1::Job> Admin::CancelJob(const std::string& id) const {
  ABSL_ASSIGN_OR_RETURN(const auto response, connection_->Call(&Connection::Stub::CancelJob,
                                                               AboutJob<v1::CancelJobRequest>(id)));
  return response.job();
}

absl::StatusOr<std::string> Admin::ExportPart(const std::string& id) const {
  std::string file;
  ABSL_RETURN_IF_ERROR(
      connection_->Stream(&Connection::Stub::ExportPart, AboutJob<v1::ExportPartRequest>(id),
                          [&](const v1::ExportPartResponse& piece) { file += piece.data(); }));
  return file;
}

absl::StatusOr<v1::Job> Admin::WatchJob(const std::string& id,
                                        const std::function<void(const v1::Job&)>& changed) const {
  v1::Job job;
  const auto take = [&](v1::WatchJobResponse& response) {
    job.mutable_epochs()->MergeFrom(response.job().epochs());
    response.mutable_job()->mutable_epochs()->Swap(job.mutable_epochs());
    job.Swap(response.mutable_job());
    changed(job);
  };
  return connection_->Persist([&]() -> absl::StatusOr<v1::Job> {
    job.Clear();
    ABSL_RETURN_IF_ERROR(
        connection_->Stream(&Connection::Stub::WatchJob, AboutJob<v1::WatchJobRequest>(id), take));
    return job;
  });
}

absl::StatusOr<v1::PredictResponse> Admin::Predict(const v1::PredictRequest& request) const {
  v1::PredictResponse all;
  ABSL_RETURN_IF_ERROR(connection_->Stream(&Connection::Stub::Predict, request,
                                           [&](const v1::PredictResponse& response) {
                                             all.clear_score_names();
                                             all.MergeFrom(response);
                                           }));
  return all;
}

absl::StatusOr<v1::EvaluateResponse> Admin::Evaluate(const v1::EvaluateRequest& request) const {
  return connection_->Call(&Connection::Stub::Evaluate, request);
}

absl::StatusOr<v1::CheckDriftResponse> Admin::CheckDrift(
    const v1::CheckDriftRequest& request) const {
  return connection_->Call(&Connection::Stub::CheckDrift, request);
}

absl::StatusOr<v1::ScoreResponse> Admin::Score(const v1::ScoreRequest& request,
                                               absl::Duration timeout) const {
  return connection_->Call(&Connection::Stub::Score, request, timeout);
}

absl::StatusOr<v1::DeployResponse> Admin::Deploy(const v1::DeployRequest& request) const {
  return connection_->Call(&Connection::Stub::Deploy, request);
}

absl::StatusOr<v1::ListDeploymentsResponse> Admin::ListDeployments() const {
  return connection_->Call(&Connection::Stub::ListDeployments, v1::ListDeploymentsRequest());
}

absl::StatusOr<v1::ListTrafficResponse> Admin::ListTraffic() const {
  return connection_->Call(&Connection::Stub::ListTraffic, v1::ListTrafficRequest());
}

absl::StatusOr<v1::ListStaleTablesResponse> Admin::ListStaleTables() const {
  return connection_->Call(&Connection::Stub::ListStaleTables, v1::ListStaleTablesRequest(),
                           absl::Seconds(3));
}

}  // namespace cleave
