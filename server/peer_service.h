// The gRPC service that leaders call.
#pragma once

#include "cleave/v1/peer.grpc.pb.h"
#include "server/job_board.h"

namespace cleave {

class PeerService final : public v1::PeerService::Service {
 public:
  using Stream = grpc::ServerReaderWriter<v1::ExchangeResponse, v1::ExchangeRequest>;

  PeerService(const Party& party, JobBoard& board) : party_(party), board_(board) {}

  grpc::Status Exchange(grpc::ServerContext* context, Stream* stream) override;

 private:
  const Party& party_;
  JobBoard& board_;
};

}  // namespace cleave
