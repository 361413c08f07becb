#include "server/listeners.h"

#include <vector>

#include "grpcpp/server_builder.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "server/replication/replication_key.h"

namespace cleave {
namespace {

// Twice the most that limits.job_bytes allows. It also holds 10,000 rows of several hundred
// features.
constexpr int kLargestRequest = 128 << 20;

// Reflection is added to every server of a process, and the peers' should not have it.
class WithoutReflection final : public grpc::ServerBuilderOption {
 public:
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    std::erase_if(*plugins,
                  [](const auto& plugin) { return plugin->name() == "proto_server_reflection"; });
  }
};

absl::Status Logged(const absl::Status& admission) {
  if (!admission.ok()) spdlog::warn("refused a connection: {}", admission.message());
  return admission;
}

absl::Status CannotListen(const PartyFolder& party, const std::string& address,
                          std::string_view key) {
  return Error(absl::StatusCode::kUnavailable, party.folder().string(), ": cannot listen on ",
               address, ". Another program has that port, or the address is not this machine's. ",
               "Free it, or change `", key, "` in party.yaml.");
}

}  // namespace

absl::Status ListenForPeers(const PartyFolder& party, const TlsIdentity& identity,
                            PeerService& service) {
  const std::string& address = party.config().listen;
  const auto check = [&party](std::string_view certificate) {
    return Logged(party.peers().Authenticate(certificate).status());
  };
  ABSL_ASSIGN_OR_RETURN(const auto credentials, PinnedServerCredentials(identity, check));
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, credentials)
      .SetOption(std::make_unique<WithoutReflection>())
      // By default, two daemons would silently share a port.
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  if (service.Start(builder)) return absl::OkStatus();
  return CannotListen(party, address, "listen");
}

absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForApplications(const PartyFolder& party,
                                                                    const TlsIdentity& identity,
                                                                    ApplicationService& service) {
  const std::string& address = party.config().scoring;
  if (address.empty()) return nullptr;
  ABSL_ASSIGN_OR_RETURN(const auto credentials,
                        PinnedServerCredentials(identity, [&party](std::string_view certificate) {
                          return Logged(party.applications().Authenticate(certificate));
                        }));
  std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort(address, credentials)
          .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
          // By default, a client that pings an idle connection is cut off.
          .AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1)
          .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0)
          .SetMaxReceiveMessageSize(kLargestRequest)
          .RegisterService(&service)
          .BuildAndStart();
  if (server) return server;
  return CannotListen(party, address, "scoring");
}

absl::StatusOr<std::unique_ptr<HttpServer>> ListenForHttp(const PartyFolder& party,
                                                          HttpRouter router) {
  const Config& config = party.config();
  if (config.http.empty()) return nullptr;
  auto server =
      HttpServer::Start(config.http, party.identity(), config.http_behind_proxy, std::move(router));
  if (server.ok()) return server;
  spdlog::warn("http: {}", server.status().message());
  return CannotListen(party, config.http, "http");
}

absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForReplicas(const PartyFolder& party,
                                                                ReplicationService& service) {
  const ReplicationConfig& config = party.config().replication;
  if (config.listen.empty()) return nullptr;
  ABSL_ASSIGN_OR_RETURN(const Identity shared, ReplicationIdentity(party.folder(), config));
  TlsIdentity identity;
  ABSL_RETURN_IF_ERROR(identity.Set(shared));
  ABSL_ASSIGN_OR_RETURN(const std::string fingerprint, Fingerprint(shared.certificate));
  const auto check = [pinned = FingerprintCheck(fingerprint)](std::string_view certificate) {
    return Logged(At("it does not have the replication key", pinned(certificate)));
  };
  ABSL_ASSIGN_OR_RETURN(const auto credentials, PinnedServerCredentials(identity, check));
  ABSL_RETURN_IF_ERROR(service.Prepare());
  std::unique_ptr<grpc::Server> server = grpc::ServerBuilder()
                                             .AddListeningPort(config.listen, credentials)
                                             .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
                                             .SetMaxReceiveMessageSize(-1)
                                             .RegisterService(&service)
                                             .BuildAndStart();
  if (server) return server;
  return CannotListen(party, config.listen, "replication.listen");
}

absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForOwner(const PartyFolder& party,
                                                             const AdminSocket& socket,
                                                             AdminService& service) {
  std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort(socket.Address(), grpc::InsecureServerCredentials())
          .SetMaxReceiveMessageSize(kLargestRequest)
          .RegisterService(&service)
          .BuildAndStart();
  if (server) return server;
  return Error(absl::StatusCode::kUnavailable, party.folder().string(),
               ": cannot make admin.sock here. The folder must be writable, on a file system that "
               "can hold sockets.");
}

}  // namespace cleave
