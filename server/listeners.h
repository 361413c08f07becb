// The daemon's servers. They are separate, so that no peer or application can reach the
// admin service. UNAVAILABLE: an address cannot be listened on.
#pragma once

#include <memory>

#include "grpcpp/server.h"

#include "server/admin/admin_service.h"
#include "server/http/http_server.h"
#include "server/partner/peer_service.h"
#include "server/replication/replication_service.h"
#include "server/transport/tls.h"

namespace cleave {

absl::Status ListenForPeers(const PartyFolder& party, const TlsIdentity& identity,
                            PeerService& service);

// Null if the party has no such port.
absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForApplications(const PartyFolder& party,
                                                                    const TlsIdentity& identity,
                                                                    ApplicationService& service);

// Null if the party has no such port.
absl::StatusOr<std::unique_ptr<HttpServer>> ListenForHttp(const PartyFolder& party,
                                                          HttpRouter router);

// Null if the party has no such port.
absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForReplicas(const PartyFolder& party,
                                                                ReplicationService& service);

absl::StatusOr<std::unique_ptr<grpc::Server>> ListenForOwner(const PartyFolder& party,
                                                             const AdminSocket& socket,
                                                             AdminService& service);

}  // namespace cleave
