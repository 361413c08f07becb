#include "server/grpc_link.h"

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/protocol/frames.h"

namespace cleave {
namespace {

// Far below gRPC's 4 MiB cap, and small enough that chunks keep arriving on a slow link.
constexpr size_t kChunkBytes = 256 << 10;
constexpr size_t kQueueBytes = 32 << 20;
constexpr size_t kQueueFrames = 1 << 16;

absl::Status TooLarge(const std::string& way) {
  return Shareable(Refused("a frame ", way, " is above ", LimitText(&Limits::tensor_bytes, "bytes"),
                           ". Lower train.batch_size, or make the cut narrower."));
}

}  // namespace

void GrpcLink::Queue::Push(std::string frame) {
  bytes += frame.size();
  frames.push_back(std::move(frame));
}

std::string GrpcLink::Queue::Pop() {
  std::string frame = std::move(frames.front());
  frames.pop_front();
  bytes -= frame.size();
  return frame;
}

bool GrpcLink::Queue::Full() const { return bytes >= kQueueBytes || frames.size() >= kQueueFrames; }

GrpcLink::GrpcLink(std::string peer, std::unique_ptr<ChunkStream> stream, LinkTiming timing,
                   std::function<void(const absl::Status&)> on_silence)
    : peer_(std::move(peer)),
      stream_(std::move(stream)),
      timing_(timing),
      on_silence_(std::move(on_silence)),
      reader_(&GrpcLink::ReadLoop, this),
      writer_(&GrpcLink::WriteLoop, this),
      watcher_(&GrpcLink::WatchLoop, this) {}

GrpcLink::~GrpcLink() { StopThreads(); }

template <typename Ready>
absl::Status GrpcLink::Wait(Lock& lock, const Ready& ready) {
  changed_.wait(lock, [&] { return !failed_.ok() || ready(); });
  return failed_;
}

absl::Status GrpcLink::Send(const Frame& frame) {
  if (std::cmp_greater(frame.ByteSizeLong(), CurrentLimits().tensor_bytes))
    return TooLarge("to " + peer_);
  std::string bytes = frame.SerializeAsString();
  const int64_t size = std::ssize(bytes);
  Lock lock(mutex_);
  ABSL_RETURN_IF_ERROR(Wait(lock, [&] { return !outbox_.Full() || !ended_.ok(); }));
  ABSL_RETURN_IF_ERROR(ended_);
  outbox_.Push(std::move(bytes));
  lock.unlock();
  outbox_has_work_.notify_one();
  traffic_.sent += size;
  return absl::OkStatus();
}

absl::StatusOr<Frame> GrpcLink::Receive() {
  Lock lock(mutex_);
  ABSL_RETURN_IF_ERROR(Wait(lock, [&] { return !inbox_.frames.empty() || !ended_.ok(); }));
  if (inbox_.frames.empty()) return ended_;
  if (inbox_.Full()) inbox_has_room_.notify_one();
  const std::string bytes = inbox_.Pop();
  lock.unlock();

  traffic_.received += std::ssize(bytes);
  if (Frame frame; frame.ParseFromString(bytes)) return frame;
  lock.lock();
  return failed_ = Violation(*this, "bytes that are not a frame");
}

bool GrpcLink::Close(const v1::Farewell& farewell) {
  Lock lock(mutex_);
  farewell_ = farewell;
  outbox_has_work_.notify_one();
  // Aborting drops what is still on its way, so the peer has to end its side first. After a
  // success, those frames are results and worth waiting for; after a failure, only the reason is.
  const auto peer_ended = [&] { return !ended_.ok(); };
  if (farewell.code() == 0) {
    Wait(lock, peer_ended).IgnoreError();
  } else if (unheard_ < timing_.silence) {
    changed_.wait_for(lock, timing_.farewell, peer_ended);
  }
  failed_.Update(absl::CancelledError("the link is closed."));
  const bool heard = !ended_.ok() && !IsBreak(ended_);
  lock.unlock();
  StopThreads();
  return heard;
}

void GrpcLink::Fail(const absl::Status& status) {
  const std::scoped_lock lock(mutex_);
  failed_.Update(status);
  changed_.notify_one();
}

void GrpcLink::StopThreads() {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(stopping_, true)) return;
  }
  inbox_has_room_.notify_one();
  outbox_has_work_.notify_one();
  stopped_.notify_one();
  stream_->Abort();
  reader_.join();
  writer_.join();
  watcher_.join();
}

void GrpcLink::ReadLoop() {
  const absl::Status end = Guard([&] { return ReadUntilEnd(); });
  const std::scoped_lock lock(mutex_);
  ended_ = end;
  changed_.notify_one();
}

absl::Status GrpcLink::ReadUntilEnd() {
  std::string frame;
  for (v1::Chunk chunk; stream_->Read(chunk);) {
    if (chunk.has_farewell()) return FarewellError(peer_, chunk.farewell());
    if (std::max(chunk.total(), std::ssize(frame) + std::ssize(chunk.data())) >
        CurrentLimits().tensor_bytes) {
      return TooLarge("from " + peer_);
    }
    if (frame.empty()) {
      frame = std::move(*chunk.mutable_data());
    } else {
      frame += chunk.data();
    }
    Lock lock(mutex_);
    unheard_ = {};
    if (!chunk.last()) continue;
    inbox_.Push(std::exchange(frame, {}));
    lock.unlock();
    changed_.notify_one();
    lock.lock();
    inbox_has_room_.wait(lock, [&] { return !inbox_.Full() || stopping_; });
  }
  return Blame(peer_, Error(absl::StatusCode::kUnavailable, "the connection to ", peer_,
                            " was lost. Its daemon stopped, or the network failed."));
}

void GrpcLink::WriteLoop() {
  // A write fails only on a broken stream, which the reader reports.
  for (bool open = true; open;) {
    Lock lock(mutex_);
    outbox_has_work_.wait_for(lock, timing_.heartbeat,
                              [&] { return stopping_ || farewell_ || !outbox_.frames.empty(); });
    if (stopping_) return;
    if (!outbox_.frames.empty()) {
      if (outbox_.Full()) changed_.notify_one();
      std::string frame = outbox_.Pop();
      lock.unlock();
      open = WriteFrame(std::move(frame));
      continue;
    }
    v1::Chunk chunk;
    if (farewell_) *chunk.mutable_farewell() = *farewell_;
    lock.unlock();
    open = stream_->Write(chunk) && !chunk.has_farewell();
  }
}

// It counts its own ticks, so the time for which this process was frozen is not the peer's silence.
// Nor is that for which the reader has not been listening.
void GrpcLink::WatchLoop() {
  const std::chrono::milliseconds tick = timing_.silence / 20;
  Lock lock(mutex_);
  while (unheard_ < timing_.silence) {
    if (stopped_.wait_for(lock, tick, [&] { return stopping_ || !ended_.ok(); })) return;
    if (!inbox_.Full()) unheard_ += tick;
  }
  lock.unlock();
  const absl::Status silent =
      Blame(peer_, Error(absl::StatusCode::kDeadlineExceeded, peer_, " has been silent for ",
                         std::chrono::duration<double>(timing_.silence).count(),
                         " seconds. Its daemon is frozen, or the network is down."));
  Fail(silent);
  if (on_silence_) on_silence_(silent);
}

bool GrpcLink::WriteFrame(std::string frame) {
  size_t start = 0;
  for (; frame.size() - start > kChunkBytes; start += kChunkBytes) {
    v1::Chunk chunk;
    if (start == 0) chunk.set_total(std::ssize(frame));
    chunk.set_data(frame.substr(start, kChunkBytes));
    if (!stream_->Write(std::move(chunk))) return false;
  }
  v1::Chunk last;
  last.set_data(std::move(frame.erase(0, start)));
  last.set_last(true);
  return stream_->Write(std::move(last));
}

}  // namespace cleave
