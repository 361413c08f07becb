// The port on which the first worker takes its daemon's one call.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/notification.h"
#include "grpcpp/server.h"

#include "cleave/v1/worker.grpc.pb.h"

namespace cleave {

class DaemonPort final : public v1::WorkerService::Service {
 public:
  using Stream = grpc::ServerReaderWriter<v1::WorkResponse, v1::WorkRequest>;

  // Opens any free port of `host`, for the certificate with the `daemon`'s fingerprint alone.
  absl::Status Open(const std::string& host, const std::string& daemon);
  int port() const { return port_; }
  // Of this side's certificate.
  const std::string& fingerprint() const { return fingerprint_; }

  // Null if the daemon does not call in time. The stream lasts until the process exits.
  Stream* AwaitCall();
  // Whether the daemon has hung up. Safe from any thread.
  bool ended() const { return ended_; }

  grpc::Status Work(grpc::ServerContext* context, Stream* stream) override;

 private:
  int port_ = 0;
  std::string fingerprint_;
  std::atomic<Stream*> stream_ = nullptr;
  absl::Notification called_;
  std::atomic<bool> ended_ = false;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace cleave
