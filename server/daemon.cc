#include "server/daemon.h"

#include <chrono>
#include <memory>

#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "spdlog/spdlog.h"

#include "core/base/quotas.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "server/admin_service.h"
#include "server/job_control.h"
#include "server/log.h"
#include "server/monitor.h"
#include "server/peer_service.h"
#include "server/tls.h"

namespace cleave {
namespace {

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

absl::Status CannotListen(const Party& party, const std::string& address, std::string_view key) {
  return Error(absl::StatusCode::kUnavailable, party.folder().string(), ": cannot listen on ",
               address, ". Another program has that port, or the address is not this machine's. ",
               "Free it, or change `", key, "` in party.yaml.");
}

absl::Status ListenForPeers(const Party& party, PeerService& service) {
  const std::string& address = party.config().listen;
  const auto check = [&party](std::string_view certificate) {
    return Logged(party.registry().Authenticate(certificate).status());
  };
  ABSL_ASSIGN_OR_RETURN(const auto credentials, PinnedServerCredentials(party.identity(), check));
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, credentials)
      .SetOption(std::make_unique<WithoutReflection>())
      // By default, two daemons would silently share a port.
      .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  if (service.Start(builder)) return absl::OkStatus();
  return CannotListen(party, address, "listen");
}

// Null if the party has no such port.
absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForApplications(const Party& party,
                                                                    ApplicationService& service) {
  const std::string& address = party.config().scoring;
  if (address.empty()) return nullptr;
  ABSL_ASSIGN_OR_RETURN(
      const auto credentials,
      PinnedServerCredentials(party.identity(), [&party](std::string_view certificate) {
        return Logged(party.applications().Authenticate(certificate));
      }));
  std::unique_ptr<grpc::Server> server = grpc::ServerBuilder()
                                             .AddListeningPort(address, credentials)
                                             .AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0)
                                             .RegisterService(&service)
                                             .BuildAndStart();
  if (server) return server;
  return CannotListen(party, address, "scoring");
}

absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForOwner(const Party& party,
                                                             const AdminSocket& socket,
                                                             AdminService& service) {
  std::unique_ptr<grpc::Server> server =
      grpc::ServerBuilder()
          .AddListeningPort(socket.Address(), grpc::InsecureServerCredentials())
          .RegisterService(&service)
          .BuildAndStart();
  if (server) return server;
  return Error(absl::StatusCode::kUnavailable, party.folder().string(),
               ": cannot make admin.sock here. The folder must be writable, on a file system that "
               "can hold sockets.");
}

}  // namespace

absl::Status RunDaemon(const Path& folder, const std::function<void()>& wait_for_stop) {
  ABSL_ASSIGN_OR_RETURN(const AdminSocket socket, AdminSocket::In(folder));
  // First, because a second server would silently take over the socket.
  ABSL_ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(folder));
  ABSL_ASSIGN_OR_RETURN(const Party party, Party::Open(folder));
  UseLog(party.config().log);
  SetLimits(party.config().limits);
  ABSL_ASSIGN_OR_RETURN(const c10::Device device, At((folder / "party.yaml").string() + ": device",
                                                     FindDevice(party.config().device)));
  const int threads = party.config().threads.value_or(CpuQuota().value_or(1));
  // Also the default of every other thread, which LibTorch would size to the host.
  UseComputeThreads(threads);
  JobBoard board(party, device, threads);
  ABSL_RETURN_IF_ERROR(RecoverJobs(party, board));

  std::shared_ptr<void> metrics;
  if (!party.config().metrics.empty()) {
    ABSL_ASSIGN_OR_RETURN(metrics, At(folder.string(), ServeMetrics(party.config().metrics)));
  }
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  // Separate servers, so that no peer or application can reach the admin service. The owner's
  // starts last: once it answers, the daemon is ready.
  PeerService peer_service(party, board);
  ScoringDesk desk(party, board);
  AdminService admin_service(party, board, desk);
  ApplicationService application_service(party, desk);
  const bool listens = !party.config().listen.empty();
  if (listens) ABSL_RETURN_IF_ERROR(ListenForPeers(party, peer_service));
  // Only now, as its threads would take turns at the peers' connections.
  grpc::EnableDefaultHealthCheckService(true);
  ABSL_ASSIGN_OR_RETURN(const auto applications, ListenForApplications(party, application_service));
  ABSL_ASSIGN_OR_RETURN(const auto owner, ListenForOwner(party, socket, admin_service));
  if (party.config().rehearsal) {
    spdlog::warn("this folder is a rehearsal: its secret follows from a job's seed");
  }
  for (const std::string& file : party.ExposedFiles()) {
    spdlog::warn("others than the owner can read {}. Run: chmod 600 {}", file,
                 ShellWord((folder / file).string()));
  }
  spdlog::info("{} is ready on {} with {} a job, {}", party.name(), device.str(),
               Counted(threads, "thread"),
               listens ? "listening on " + party.config().listen : "with no port open for peers");
  if (applications) spdlog::info("applications may score on {}", party.config().scoring);

  wait_for_stop();
  spdlog::info("stopping");
  owner->GetHealthCheckService()->Shutdown();
  board.Shutdown();
  // Calls get a moment to tell their callers why they end. Without a deadline, this would wait for
  // every open stream.
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(3);
  peer_service.Shutdown(deadline);
  if (applications) applications->Shutdown(deadline);
  owner->Shutdown(deadline);
  return absl::OkStatus();
}

}  // namespace cleave
