#include "server/partner/peer_service.h"

#include <future>
#include <list>
#include <memory>
#include <utility>

#include "spdlog/spdlog.h"

#include "core/base/status.h"
#include "server/transport/grpc_link.h"
#include "server/transport/tls.h"

namespace cleave {
namespace {

// False once the server has shut down. A thread that waits on `arrivals` is woken by every
// connection, and then does the reading. So while links do their own, it only looks in.
bool AwaitCaller(grpc::ServerCompletionQueue& arrivals) {
  void* tag = nullptr;
  bool ok = false;
  while (true) {
    const bool aside = GrpcLink::AnySpinning();
    if (aside) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    const auto status =
        arrivals.AsyncNext(&tag, &ok, PollDeadline(std::chrono::milliseconds(aside ? 0 : 200)));
    if (status != grpc::CompletionQueue::TIMEOUT) return ok;
  }
}

}  // namespace

class PeerService::Call final
    : public GrpcChunkStream<
          grpc::ServerContext,
          grpc::ServerAsyncReaderWriter<v1::ExchangeResponse, v1::ExchangeRequest>,
          v1::ExchangeResponse, v1::ExchangeRequest> {
 public:
  // `arrivals` hears when a caller has come.
  Call(v1::PeerService::AsyncService& service, grpc::ServerCompletionQueue& arrivals) {
    stream = std::make_unique<decltype(stream)::element_type>(&context);
    service.RequestExchange(&context, stream.get(), &queue, &arrivals, this);
  }

  std::string Certificate() const { return CallerCertificate(context); }
  // The value of kStandbyHeader, if the call has it.
  std::optional<std::string> Standby() const {
    const auto header = context.client_metadata().find(kStandbyHeader);
    if (header == context.client_metadata().end()) return std::nullopt;
    return std::string(header->second.begin(), header->second.end());
  }

  // Returns `why`.
  absl::Status Refuse(const absl::Status& why) {
    stream->Finish({static_cast<grpc::StatusCode>(why.code()), "refused"}, this);
    queue.AwaitOne();
    return why;
  }

  void SayFarewell(const absl::Status& why) {
    v1::Chunk chunk;
    *chunk.mutable_farewell() = FarewellFor(why);
    StartWrite(std::move(chunk));
    queue.AwaitOne();
  }
};

PeerService::~PeerService() {
  if (!arrivals_) return;
  Shutdown(std::chrono::system_clock::now());
  arrivals_->Shutdown();
  if (acceptor_.joinable()) acceptor_.join();
}

bool PeerService::Start(grpc::ServerBuilder& builder) {
  arrivals_ = builder.RegisterService(&service_).AddCompletionQueue();
  server_ = builder.BuildAndStart();
  if (server_) acceptor_ = std::thread(&PeerService::Accept, this);
  return server_ != nullptr;
}

void PeerService::Shutdown(std::chrono::system_clock::time_point deadline) {
  {
    const absl::MutexLock lock(mutex_);
    open_ = false;
  }
  CloseStandbyLinks();
  if (server_) server_->Shutdown(deadline);
}

void PeerService::Accept() {
  std::list<std::future<void>> calls;
  while (true) {
    absl::ReleasableMutexLock lock(mutex_);
    if (!open_) break;
    auto call = std::make_unique<Call>(service_, *arrivals_);
    lock.Release();
    if (!AwaitCaller(*arrivals_)) break;
    calls.remove_if([](const std::future<void>& earlier) {
      return earlier.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    const absl::Status started = Guard([&] {
      calls.push_back(std::async(std::launch::async, [this, own = std::move(call)]() mutable {
        const absl::Status status = Guard([&] { return Exchange(std::move(own)); });
        if (!status.ok()) spdlog::warn("refused a call: {}", status.message());
      }));
      return absl::OkStatus();
    });
    if (!started.ok()) spdlog::warn("dropped a call: {}", started.message());
  }
  // Connections close only while their queue is polled.
  void* tag = nullptr;
  for (bool ok = true; arrivals_->Next(&tag, &ok);) continue;
}

std::shared_ptr<void> PeerService::Count(const std::string& peer) {
  const absl::MutexLock lock(mutex_);
  if (std::cmp_greater_equal(callers_.count(peer), CurrentLimits().streams)) return nullptr;
  return {this, [entry = callers_.insert(peer)](PeerService* service) {
            const absl::MutexLock held(service->mutex_);
            service->callers_.erase(entry);
          }};
}

absl::Status PeerService::Exchange(std::unique_ptr<Call> call) {
  // Checked again here, because a connection outlives the pin that let it in.
  const std::string certificate = call->Certificate();
  const absl::StatusOr<std::string> peer = party_.peers().Authenticate(certificate);
  if (!peer.ok()) return call->Refuse(peer.status());
  const std::shared_ptr<void> counted = Count(*peer);
  if (!counted) {
    const absl::Status busy = Shareable(Error(Cause::kInterrupted, *peer, " is at ",
                                              LimitText(&Limits::streams, "calls at once"), "."));
    call->SayFarewell(busy);
    return call->Refuse(busy);
  }
  const std::optional<std::string> standby = call->Standby();
  // The link ends the call, by cancelling it once both sides have said farewell.
  PinnedLink link = {std::make_unique<GrpcLink>(*peer, std::move(call)), certificate};
  if (standby) {
    AddStandbyLink(std::move(link), *standby == kStandbyReplica);
  } else {
    handler_.Serve(std::move(link));
  }
  return absl::OkStatus();
}

}  // namespace cleave
