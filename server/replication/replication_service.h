// The gRPC service that a primary's replicas call. Each handler delegates to Primary.
#pragma once

#include <thread>

#include "cleave/v1/replication.grpc.pb.h"
#include "core/replication/primary.h"

namespace cleave {

class ReplicationService final : public v1::ReplicationService::Service {
 public:
  // `party` must outlive this.
  explicit ReplicationService(const PartyFolder& party) : party_(party), primary_(party) {}

  // Call it first. From then on, the party's ReplicationStatus has the number of its daemons.
  absl::Status Prepare();

  grpc::Status Sync(grpc::ServerContext* context, const v1::SyncRequest* request,
                    v1::SyncResponse* response) override;
  grpc::Status FetchModel(grpc::ServerContext* context, const v1::FetchModelRequest* request,
                          v1::FetchModelResponse* response) override;

 private:
  absl::Status UpdateDaemons() const;

  const PartyFolder& party_;
  Primary primary_;
  std::jthread counting_;
};

}  // namespace cleave
