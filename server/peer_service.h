// The gRPC service that leaders call. Each call gets a thread, and a queue that only it polls.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include "grpcpp/server_builder.h"

#include "cleave/v1/peer.grpc.pb.h"
#include "server/job_board.h"
#include "server/lookup_service.h"

namespace cleave {

class PeerService {
 public:
  PeerService(const Party& party, JobBoard& board) : party_(party), board_(board) {}
  // Waits for the calls that are under way.
  ~PeerService();

  // Builds the server, and takes calls. False if it cannot listen.
  bool Start(grpc::ServerBuilder& builder);

  // Takes no more calls, and cancels those that outlast `deadline`.
  void Shutdown(std::chrono::system_clock::time_point deadline);

 private:
  class Call;

  void Accept();
  absl::Status Exchange(std::unique_ptr<Call> call);
  // The call counts while the result lives. Null if the peer is at its limit.
  std::shared_ptr<void> Count(const std::string& peer);

  const Party& party_;
  JobBoard& board_;
  Allowances allowances_;
  std::mutex mutex_;
  // Each call that is under way has its peer's name here.
  std::multiset<std::string> callers_;
  bool open_ = true;
  v1::PeerService::AsyncService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> arrivals_;
  std::unique_ptr<grpc::Server> server_;
  std::thread acceptor_;
};

}  // namespace cleave
