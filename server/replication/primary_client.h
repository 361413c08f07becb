// A replica's connection to its primary. After a failed call it dials afresh, and reads the key
// file again. Used by one thread at a time.
#pragma once

#include <memory>
#include <stop_token>
#include <utility>

#include "cleave/v1/replication.grpc.pb.h"
#include "core/replication/replica.h"

namespace cleave {

class PrimaryClient {
 public:
  PrimaryClient(Path folder, ReplicationConfig config)
      : folder_(std::move(folder)), config_(std::move(config)) {}

  // Each call takes at most `longest`, and ends on a stop. The result refers to this object.
  // UNAVAILABLE or DEADLINE_EXCEEDED: the primary is away. UNAUTHENTICATED: it has another key.
  PrimaryCalls Calls(absl::Duration longest, const std::stop_token& stop);

  const std::string& address() const { return config_.primary; }

 private:
  using Stub = v1::ReplicationService::Stub;

  absl::Status Connect();
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, absl::Duration longest,
                                const std::stop_token& stop);

  const Path folder_;
  const ReplicationConfig config_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace cleave
