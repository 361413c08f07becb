#include "server/mpi/daemon_port.h"

#include "absl/time/clock.h"
#include "grpcpp/server_builder.h"

#include "core/base/status.h"
#include "server/transport/tls.h"

namespace cleave {

absl::Status DaemonPort::Open(const std::string& host, const std::string& daemon) {
  ABSL_ASSIGN_OR_RETURN(const Identity own, MakeIdentity("worker"));
  ABSL_ASSIGN_OR_RETURN(fingerprint_, Fingerprint(own.certificate));
  TlsIdentity identity;
  ABSL_RETURN_IF_ERROR(identity.Set(own));
  ABSL_ASSIGN_OR_RETURN(const auto credentials,
                        PinnedServerCredentials(identity, FingerprintCheck(daemon)));
  server_ = grpc::ServerBuilder()
                .AddListeningPort(host + ":0", credentials, &port_)
                .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
                // These find out that the daemon's machine has gone.
                .AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000)
                .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)
                .SetMaxReceiveMessageSize(-1)
                .RegisterService(this)
                .BuildAndStart();
  return server_ ? absl::OkStatus() : absl::UnavailableError("cannot open a port on " + host + ".");
}

DaemonPort::Stream* DaemonPort::AwaitCall() {
  called_.WaitForNotificationWithTimeout(absl::Minutes(1));
  return stream_;
}

grpc::Status DaemonPort::Work(grpc::ServerContext* context, Stream* stream) {
  if (Stream* none = nullptr; !stream_.compare_exchange_strong(none, stream))
    return {grpc::StatusCode::ALREADY_EXISTS, "the workers have a call."};
  called_.Notify();
  for (;; absl::SleepFor(absl::Milliseconds(200))) ended_ = context->IsCancelled();
}

}  // namespace cleave
