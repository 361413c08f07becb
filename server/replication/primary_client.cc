#include "server/replication/primary_client.h"

#include <atomic>

#include "absl/time/clock.h"
#include "grpcpp/create_channel.h"

#include "core/base/status.h"
#include "server/replication/replication_key.h"
#include "server/transport/tls.h"

namespace cleave {

absl::Status PrimaryClient::Connect() {
  ABSL_ASSIGN_OR_RETURN(const Identity shared, ReplicationIdentity(folder_, config_));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(shared.certificate));
  const auto other_key = std::make_shared<std::atomic<bool>>(false);
  const auto check = [pinned = FingerprintCheck(fingerprint), other_key](std::string_view pem) {
    const absl::Status same = pinned(pem);
    *other_key = !same.ok();
    return same;
  };
  ABSL_ASSIGN_OR_RETURN(const auto credentials, PinnedChannelCredentials(shared, check));
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 200);
  arguments.SetMaxReceiveMessageSize(-1);
  const auto channel = grpc::CreateCustomChannel("dns:///" + address(), credentials, arguments);
  if (channel->WaitForConnected(absl::ToChronoTime(absl::Now() + absl::Seconds(2)))) {
    stub_ = v1::ReplicationService::NewStub(channel);
    return absl::OkStatus();
  }
  if (*other_key) {
    return absl::UnauthenticatedError(
        "it has another replication key, or that port is not its replication.listen.");
  }
  return absl::UnavailableError(
      "it is unreachable. Check that its cleaved is running, with replication.listen.");
}

template <typename Request, typename Response>
absl::StatusOr<Response> PrimaryClient::Call(
    grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
    const Request& request, absl::Duration longest, const std::stop_token& stop) {
  if (!stub_) ABSL_RETURN_IF_ERROR(Connect());
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + longest));
  const std::stop_callback on_stop(stop, [&] { context.TryCancel(); });
  Response response;
  const grpc::Status status = (*stub_.*method)(&context, request, &response);
  if (status.ok()) return response;
  stub_.reset();
  return absl::Status(CodeFromNumber(status.error_code()), status.error_message());
}

PrimaryCalls PrimaryClient::Calls(absl::Duration longest, const std::stop_token& stop) {
  return {[=, this](const v1::SyncRequest& request) {
            return Call(&Stub::Sync, request, longest, stop);
          },
          [=, this](const v1::FetchModelRequest& request) {
            return Call(&Stub::FetchModel, request, longest, stop);
          }};
}

}  // namespace cleave
