// The gRPC service that leaders call.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "cleave/v1/peer.grpc.pb.h"
#include "server/job_board.h"

namespace cleave {

class PeerService final : public v1::PeerService::Service {
 public:
  using Stream = grpc::ServerReaderWriter<v1::ExchangeResponse, v1::ExchangeRequest>;

  PeerService(const Party& party, JobBoard& board) : party_(party), board_(board) {}

  grpc::Status Exchange(grpc::ServerContext* context, Stream* stream) override;

 private:
  // The call counts while the result lives. Null if the peer is at its limit.
  std::shared_ptr<void> Count(const std::string& peer);

  const Party& party_;
  JobBoard& board_;
  std::mutex mutex_;
  // Each call that is under way has its peer's name here.
  std::multiset<std::string> callers_;
};

}  // namespace cleave
