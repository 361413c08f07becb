#include "server/workers/worker_group.h"

#include <utility>

#include "absl/time/clock.h"
#include "grpcpp/create_channel.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/link/link.h"
#include "server/transport/tls.h"
#include "server/workers/messages.h"

namespace cleave {

WorkerGroup::~WorkerGroup() {
  if (!stream_) return;
  context_.TryCancel();
  stream_->Finish();
}

absl::Status WorkerGroup::Start() {
  ABSL_ASSIGN_OR_RETURN(const Identity own, MakeIdentity("daemon"));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(own.certificate));
  ABSL_ASSIGN_OR_RETURN(launcher_, Launcher::Start(config_, fingerprint));
  ABSL_ASSIGN_OR_RETURN(workers_, launcher_->AwaitWorkers(stop_));
  for (const WorkerFacts& worker : workers_) {
    if (worker.version == CLEAVE_VERSION) continue;
    return Error(Cause::kUnknown, "workers: ", Printable(worker.host), " has Cleave ",
                 Printable(worker.version), ". Install the daemon's there, " CLEAVE_VERSION ".");
  }
  ABSL_RETURN_IF_ERROR(Connect(own));
  spdlog::info("started {}", Counted(config_.count, "worker"));
  return absl::OkStatus();
}

absl::Status WorkerGroup::Connect(const Identity& own) {
  const WorkerFacts& first = workers_[0];
  ABSL_ASSIGN_OR_RETURN(const auto credentials,
                        PinnedChannelCredentials(own, FingerprintCheck(first.fingerprint)));
  std::string host = config_.hosts.empty() ? first.host : config_.hosts[0];
  if (config_.local()) host = "127.0.0.1";
  const std::string address = absl::StrCat(host, ":", first.port);
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  const auto channel = grpc::CreateCustomChannel("dns:///" + address, credentials, arguments);
  if (!channel->WaitForConnected(absl::ToChronoTime(absl::Now() + absl::Seconds(5)))) {
    return WorkersLost(absl::StrCat("the first worker cannot be reached at ", Printable(address),
                                    ". The daemon needs a way to any port of that host."));
  }
  stub_ = v1::WorkerService::NewStub(channel);
  stream_ = stub_->Work(&context_);
  return absl::OkStatus();
}

absl::StatusOr<v1::WorkResponse> WorkerGroup::Call(const at::Tensor& rows) {
  v1::WorkRequest request = std::exchange(request_, {});
  if (failure_.ok() && !stream_) failure_ = Start();
  ABSL_RETURN_IF_ERROR(failure_);
  if (rows.defined()) request.set_tensor(EncodeRows(rows));
  const auto cancel = [this] { context_.TryCancel(); };
  const std::stop_callback on_stop(stop_, cancel);
  const std::stop_callback on_loss(launcher_->lost(), cancel);
  v1::WorkResponse response;
  if (!stream_->Write(request) || !stream_->Read(&response))
    return failure_ = stop_.stop_requested() ? Stopped() : launcher_->WhyLost();
  if (response.has_failure()) return DecodeFailure(response.failure());
  return response;
}

}  // namespace cleave
