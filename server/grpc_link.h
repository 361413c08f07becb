// The Link over one gRPC stream. It cuts frames into chunks, sends heartbeats while the protocol
// computes, and gives up on silence, not on total time. One thread reads, one writes and one
// listens for silence, so that the protocol's thread only ever waits on a condition, which Cancel
// can end.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "core/protocol/link.h"

namespace cleave {

// Either end of an Exchange call. One Read and one Write may be under way at once.
class ChunkStream {
 public:
  virtual ~ChunkStream() = default;

  // Both block, and return false once the stream is over.
  virtual bool Read(v1::Chunk& chunk) = 0;
  virtual bool Write(v1::Chunk chunk) = 0;

  // Ends the stream, and with it any Read or Write. Safe from any thread.
  virtual void Abort() = 0;
};

// Read and Write over a gRPC stream whose messages each wrap a Chunk.
template <typename Incoming, typename Stream>
bool ReadChunk(Stream& stream, v1::Chunk& chunk) {
  Incoming message;
  if (!stream.Read(&message)) return false;
  chunk = std::move(*message.mutable_chunk());
  return true;
}

template <typename Outgoing, typename Stream>
bool WriteChunk(Stream& stream, v1::Chunk chunk) {
  Outgoing message;
  *message.mutable_chunk() = std::move(chunk);
  return stream.Write(message);
}

struct LinkTiming {
  std::chrono::milliseconds heartbeat = std::chrono::seconds(2);
  std::chrono::milliseconds silence = std::chrono::seconds(20);
  // How long a side that has failed waits for the peer to take note.
  std::chrono::milliseconds farewell = std::chrono::seconds(2);
};

class GrpcLink final : public Link {
 public:
  // `on_silence` hears, on another thread, that the link has failed so.
  GrpcLink(std::string peer, std::unique_ptr<ChunkStream> stream, LinkTiming timing = {},
           std::function<void(const absl::Status&)> on_silence = nullptr);
  ~GrpcLink() override;

  absl::Status Send(const Frame& frame) override;
  absl::StatusOr<Frame> Receive() override;
  bool Close(const v1::Farewell& farewell) override;
  void Cancel() override { Fail(Stopped()); }
  // As Cancel, with another error.
  void Fail(const absl::Status& status);
  const std::string& peer() const override { return peer_; }
  Traffic traffic() const override { return traffic_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Serialized frames. Whoever fills it waits while it is full.
  struct Queue {
    void Push(std::string frame);
    std::string Pop();
    bool Full() const;

    std::deque<std::string> frames;
    size_t bytes = 0;
  };

  void ReadLoop();
  absl::Status ReadUntilEnd();
  void WriteLoop();
  void WatchLoop();
  bool WriteFrame(std::string frame);
  // Waits until `ready`, and returns the link's failure if that comes first.
  template <typename Ready>
  absl::Status Wait(Lock& lock, const Ready& ready);
  void StopThreads();

  const std::string peer_;
  const std::unique_ptr<ChunkStream> stream_;
  const LinkTiming timing_;
  const std::function<void(const absl::Status&)> on_silence_;
  Traffic traffic_;

  std::mutex mutex_;
  // One for each thread that waits: the protocol's, the reader, the writer and the watcher.
  std::condition_variable changed_;
  std::condition_variable inbox_has_room_;
  std::condition_variable outbox_has_work_;
  std::condition_variable stopped_;
  Queue inbox_;
  Queue outbox_;
  std::optional<v1::Farewell> farewell_;
  std::chrono::milliseconds unheard_ = {};
  // Why nothing more will arrive. Frames in the inbox are still delivered.
  absl::Status ended_;
  // Why every call now fails at once.
  absl::Status failed_;
  bool stopping_ = false;

  std::thread reader_;
  std::thread writer_;
  std::thread watcher_;
};

}  // namespace cleave
