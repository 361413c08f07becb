#include "server/peer_service.h"

#include <memory>
#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "server/grpc_link.h"
#include "server/monitor.h"
#include "server/partner.h"

namespace cleave {
namespace {

class CalleeStream final : public ChunkStream {
 public:
  CalleeStream(grpc::ServerContext& context, PeerService::Stream& stream)
      : context_(context), stream_(stream) {}

  bool Read(v1::Chunk& chunk) override { return ReadChunk<v1::ExchangeRequest>(stream_, chunk); }
  bool Write(v1::Chunk chunk) override {
    return WriteChunk<v1::ExchangeResponse>(stream_, std::move(chunk));
  }
  void Abort() override { context_.TryCancel(); }

 private:
  grpc::ServerContext& context_;
  PeerService::Stream& stream_;
};

std::string CallerCertificate(const grpc::ServerContext& context) {
  const auto values = context.auth_context()->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  return values.empty() ? "" : std::string(values[0].begin(), values[0].end());
}

}  // namespace

std::shared_ptr<void> PeerService::Count(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  if (std::cmp_greater_equal(callers_.count(peer), CurrentLimits().streams)) return nullptr;
  return {this, [entry = callers_.insert(peer)](PeerService* service) {
            const std::scoped_lock held(service->mutex_);
            service->callers_.erase(entry);
          }};
}

grpc::Status PeerService::Exchange(grpc::ServerContext* context, Stream* stream) {
  const absl::Status status = Guard([&]() -> absl::Status {
    // Checked again here, because a connection outlives the pin that let it in.
    ABSL_ASSIGN_OR_RETURN(std::string peer,
                          party_.registry().Authenticate(CallerCertificate(*context)));
    const std::shared_ptr<void> counted = Count(peer);
    if (!counted) {
      const absl::Status busy = Shareable(Error(absl::StatusCode::kUnavailable, peer, " is at ",
                                                LimitText(&Limits::streams, "calls at once"), "."));
      v1::Chunk chunk;
      *chunk.mutable_farewell() = FarewellFor(busy);
      CalleeStream(*context, *stream).Write(std::move(chunk));
      return busy;
    }
    const std::unique_ptr<Link> link = Metered(std::make_unique<GrpcLink>(
        std::move(peer), std::make_unique<CalleeStream>(*context, *stream)));
    ServeLeader(party_, board_, *link);
    return absl::OkStatus();
  });
  if (status.ok()) return grpc::Status::OK;
  spdlog::warn("refused a call: {}", status.message());
  return {static_cast<grpc::StatusCode>(status.code()), "refused"};
}

}  // namespace cleave
