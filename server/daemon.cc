#include "server/daemon.h"

#include <chrono>
#include <memory>

#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/owner/identity.h"
#include "core/party/replica/outbox.h"
#include "core/party/warnings.h"
#include "server/http/scoring_api.h"
#include "server/leader/job_control.h"
#include "server/listeners.h"
#include "server/partner/leader_dialler.h"
#include "server/replication/follower.h"
#include "server/runtime/log.h"
#include "server/runtime/metrics.h"
#include "server/scoring/lookup_service.h"
#include "server/scoring/model_preloader.h"

namespace cleave {
namespace {

void ApplyProcessSettings(const Config& config) {
  UseLog(config.log);
  SetLimits(config.limits);
}

void LogWarnings(const PartyFolder& party) {
  for (const std::string& warning : FolderWarnings(party)) spdlog::warn("{}", warning);
}

// A primary's card lists the addresses that its party.yaml does.
void UpdateCard(const PartyFolder& party) {
  if (party.config().replication.listen.empty()) return;
  const absl::Status written = WriteCard(party.folder(), party.config(), party.identity());
  if (!written.ok()) spdlog::warn("{}", written.message());
}

// Running jobs and open connections are not affected.
absl::Status Reload(PartyFolder& party, JobManager& jobs, TlsIdentity& identity, HttpServer* http) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::string> need_restart, party.Reload());
  ApplyProcessSettings(party.config());
  jobs.Reconfigure();
  ABSL_RETURN_IF_ERROR(identity.Set(party.identity()));
  if (http) ABSL_RETURN_IF_ERROR(http->SetIdentity(party.identity()));
  UpdateCard(party);
  LogWarnings(party);
  if (!need_restart.empty())
    spdlog::warn("restart the daemon to apply these keys of party.yaml: {}", Listed(need_restart));
  spdlog::info("reloaded party.yaml, the key and the certificate");
  return absl::OkStatus();
}

// Null unless the folder is a replica's, which opens only once it has joined its primary.
absl::StatusOr<std::unique_ptr<Follower>> JoinPrimary(const Path& folder,
                                                      const DaemonRequests& requests) {
  ABSL_ASSIGN_OR_RETURN(const Config config, ReadFolderConfig(folder));
  if (!config.replication.is_replica()) return nullptr;
  ApplyProcessSettings(config);
  return Follower::CatchUp(folder, config, requests.stopping);
}

// Takes up what the daemon's last run left.
absl::Status Recover(const PartyFolder& party, JobManager& jobs) {
  // A full disk must not keep the daemon from starting.
  if (const absl::Status ended = party.audit().Recover(); !ended.ok())
    spdlog::error("the audit log has entries that could not be ended: {}", ended.message());
  if (party.replication().replica()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const bool was_replica, IsReplica(party.database()));
  if (!was_replica) return RecoverJobs(party, jobs);
  return Refused(
      party.folder().string(), ": this folder is a replica's, and lacks much of what a ",
      "primary has. Put replication.primary back in party.yaml, and restore the primary ",
      "from its backup.");
}

void LogReady(const PartyFolder& party, const JobManager& jobs, c10::Device device) {
  const Config& config = party.config();
  LogWarnings(party);
  spdlog::info(
      "{} is ready on {} with {} a job, {}", party.name(), device.str(),
      Counted(jobs.compute_threads(), "thread"),
      config.listen.empty() ? "with no port open for peers" : "listening on " + config.listen);
  if (!config.scoring.empty()) spdlog::info("applications may score on {}", config.scoring);
  if (!config.http.empty()) spdlog::info("applications may score over HTTP on {}", config.http);
  if (!config.replication.listen.empty())
    spdlog::info("replicas may follow on {}", config.replication.listen);
}

// Returns once every call has ended. `follower` may be null.
absl::Status ServeParty(PartyFolder& party, const AdminSocket& socket, Follower* follower,
                        const DaemonRequests& requests) {
  ABSL_ASSIGN_OR_RETURN(
      const c10::Device device,
      At((party.folder() / "party.yaml").string() + ": device", FindDevice(party.config().device)));
  JobManager jobs(party, SystemClock(), device);
  // Also the default of every other thread, which LibTorch would size to the host.
  UseComputeThreads(jobs.compute_threads());
  ABSL_RETURN_IF_ERROR(Recover(party, jobs));
  UpdateCard(party);

  std::shared_ptr<void> metrics;
  if (!party.config().metrics.empty()) {
    ABSL_ASSIGN_OR_RETURN(metrics,
                          At(party.folder().string(), ServeMetrics(party.config().metrics)));
  }
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  TlsIdentity identity;
  ABSL_RETURN_IF_ERROR(identity.Set(party.identity()));
  RateLimiter rate_limiter(jobs.clock());
  WarmUp warm_up(party.config());
  const PeerCallHandler handler(party, jobs, [&](PeerCall& call, const v1::Invitation& invitation) {
    return ServeLookups(call, invitation, rate_limiter, warm_up);
  });
  PeerService peer_service(party, handler);
  ModelServer models(party, jobs);
  AdminService admin_service(party, jobs, models, warm_up);
  ApplicationScorer scorer(party.replication(), models, jobs.clock());
  ApplicationService application_service(party, scorer);
  ReplicationService replication_service(party);
  ABSL_ASSIGN_OR_RETURN(const auto replicas, ListenForReplicas(party, replication_service));
  // Before any call is taken, as a replica refuses them until it knows that it is up to date.
  if (follower) follower->ShowStatus(party);
  const bool listens = !party.config().listen.empty();
  if (listens) ABSL_RETURN_IF_ERROR(ListenForPeers(party, identity, peer_service));
  // Only now, as its threads would take turns at the peers' connections.
  grpc::EnableDefaultHealthCheckService(true);
  ABSL_ASSIGN_OR_RETURN(const auto applications,
                        ListenForApplications(party, identity, application_service));
  std::jthread preloading = PreloadModels(party, models, warm_up);
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<HttpServer> http,
                        ListenForHttp(party, ScoringApi(party, jobs, scorer, warm_up)));
  absl::Mutex reloading;
  const auto reload = [&] {
    const absl::MutexLock lock(reloading);
    const absl::Status reloaded = Guard([&] { return Reload(party, jobs, identity, http.get()); });
    if (!reloaded.ok())
      spdlog::error("not reloaded, so the earlier settings stay: {}", reloaded.message());
  };
  const auto apply = [&](const FollowedChanges& changes) {
    if (changes.settings) reload();
    if (changes.aliases) models.ForgetAliases();
    for (const std::string& job_id : changes.deleted_jobs) models.Unload(job_id);
  };
  std::jthread following = follower ? follower->Start(party, apply) : std::jthread();
  // Last: once this answers, the daemon is ready.
  ABSL_ASSIGN_OR_RETURN(const auto owner, ListenForOwner(party, socket, admin_service));
  const auto dialler = listens ? nullptr : std::make_unique<LeaderDialler>(party, handler);
  LogReady(party, jobs, device);

  while (requests.next() == DaemonRequest::kReload) reload();
  spdlog::info("stopping");
  owner->GetHealthCheckService()->Shutdown();
  following = {};
  jobs.Shutdown();
  // Calls get a moment to tell their callers why they end. Without a deadline, this would wait for
  // every open stream.
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(3);
  http.reset();
  if (applications) applications->Shutdown(deadline);
  owner->Shutdown(deadline);
  if (replicas) replicas->Shutdown(deadline);
  preloading = {};
  // Their links may be calls to the peers' port.
  models.UnloadAll();
  peer_service.Shutdown(deadline);
  return absl::OkStatus();
}

}  // namespace

absl::Status RunDaemon(const Path& folder, const DaemonRequests& requests) {
  ABSL_ASSIGN_OR_RETURN(const AdminSocket socket, AdminSocket::In(folder));
  // First, because a second server would silently take over the socket.
  ABSL_ASSIGN_OR_RETURN(const Descriptor lock, LockFolder(folder));
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Follower> follower, JoinPrimary(folder, requests));
  ABSL_ASSIGN_OR_RETURN(PartyFolder party, PartyFolder::Open(folder));
  ApplyProcessSettings(party.config());
  ABSL_RETURN_IF_ERROR(ServeParty(party, socket, follower.get(), requests));
  if (follower) follower->Leave();
  return absl::OkStatus();
}

}  // namespace cleave
