#include "server/replication/replication_service.h"

#include <utility>

#include "core/base/status.h"
#include "core/base/unicode.h"
#include "core/replication/replicas.h"
#include "server/runtime/periodic.h"

namespace cleave {
namespace {

// The replica logs a failure.
template <typename Response>
grpc::Status ReplyToReplica(absl::StatusOr<Response> result, Response& response) {
  if (!result.ok()) {
    return {static_cast<grpc::StatusCode>(result.status().code()),
            Printable(result.status().message().substr(0, 2000))};
  }
  response = *std::move(result);
  return grpc::Status::OK;
}

}  // namespace

absl::Status ReplicationService::UpdateDaemons() const {
  ABSL_ASSIGN_OR_RETURN(const int64_t daemons,
                        CountDaemons(party_.database(), party_.config().replication.max_lag));
  party_.replication().set_daemons(daemons);
  return absl::OkStatus();
}

absl::Status ReplicationService::Prepare() {
  ABSL_RETURN_IF_ERROR(primary_.Prepare());
  counting_ =
      Every(absl::Seconds(1), [this] { Guard([this] { return UpdateDaemons(); }).IgnoreError(); });
  return UpdateDaemons();
}

grpc::Status ReplicationService::Sync(grpc::ServerContext* /*context*/,
                                      const v1::SyncRequest* request, v1::SyncResponse* response) {
  return ReplyToReplica(Guard([&] { return primary_.Sync(*request); }), *response);
}

grpc::Status ReplicationService::FetchModel(grpc::ServerContext* /*context*/,
                                            const v1::FetchModelRequest* request,
                                            v1::FetchModelResponse* response) {
  return ReplyToReplica(Guard([&] { return primary_.FetchModel(*request); }), *response);
}

}  // namespace cleave
