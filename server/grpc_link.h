// The Link over one gRPC stream. It cuts frames into chunks, sends heartbeats while the protocol
// computes, and gives up on silence, not on total time.
//
// The protocol's thread polls the stream itself, as handing a frame to another thread takes longer
// than a small network's step. While it stays away, a thread of the link's own does.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "core/protocol/link.h"
#include "server/chunk_stream.h"
#include "server/silence.h"

namespace cleave {

struct LinkTiming {
  std::chrono::milliseconds heartbeat = std::chrono::seconds(2);
  std::chrono::milliseconds silence = std::chrono::seconds(20);
  // How long a side that has failed waits for the peer to take note.
  std::chrono::milliseconds farewell = std::chrono::seconds(2);
};

class GrpcLink final : public Link {
 public:
  // If the peer falls silent, that is logged, and reported to `silence`, which outlives the link.
  GrpcLink(std::string peer, std::unique_ptr<ChunkStream> stream, LinkTiming timing = {},
           Silence* silence = nullptr);
  ~GrpcLink() override;

  absl::Status Send(const Frame& frame) override;
  absl::StatusOr<Frame> Receive() override;
  bool Close(const v1::Farewell& farewell) override;
  void Cancel() override { Fail(Stopped()); }
  // Waits that long for Receive to have a result at once. Returns whether it has.
  bool Ready(std::chrono::milliseconds longest);

  // As Cancel, with another error.
  void Fail(const absl::Status& status);
  // Whether some link of this process is staying awake for a prompt peer, or just was.
  static bool AnySpinning();

  const std::string& peer() const override { return peer_; }
  Traffic traffic() const override { return traffic_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;

  // Serialized frames. Whoever fills it waits while it is full.
  struct Queue {
    void Push(std::string frame);
    std::string Pop();
    bool Full() const;

    std::deque<std::string> frames;
    size_t bytes = 0;
  };

  // For the protocol's thread: serves the stream until `done`, or for `longest`.
  template <typename Done>
  void Await(Lock& lock, const Done& done,
             std::chrono::milliseconds longest = std::chrono::milliseconds::max());
  bool Receivable() const { return !inbox_.frames.empty() || !ended_.ok() || !failed_.ok(); }
  void Tend();
  // Waits for one event, without the lock, and acts on it and on the time. Returns whether one
  // came.
  bool Poll(Lock& lock, std::chrono::milliseconds longest);
  // An error is why nothing more will arrive.
  absl::Status TakeChunk(v1::Chunk chunk);
  void Listen(Lock& lock);
  // Starts the read and the write that are due.
  void StartWork();
  v1::Chunk NextPiece();
  bool InboxFull() const;
  void Stop();

  const std::string peer_;
  const std::unique_ptr<ChunkStream> stream_;
  const LinkTiming timing_;
  Silence* const silence_;
  Traffic traffic_;
  // Whether the latest wait for a frame was short.
  bool prompt_ = false;

  std::mutex mutex_;
  // For the protocol's thread, and for the tender.
  std::condition_variable polled_;
  std::condition_variable needs_tending_;
  Queue inbox_;
  Queue outbox_;
  // The pieces so far of the next frame in, and the bytes so far of the next frame out.
  std::string arriving_;
  size_t departed_ = 0;
  std::optional<v1::Farewell> farewell_;
  Clock::time_point last_poll_ = Clock::now();
  Clock::time_point last_write_ = last_poll_;
  Clock::duration unheard_ = {};
  // Why nothing more will arrive. Frames in the inbox are still delivered.
  absl::Status ended_;
  // Why every call now fails at once.
  absl::Status failed_;
  bool reading_ = false;
  bool writing_ = false;
  bool writable_ = true;
  bool polling_ = false;
  // The protocol's thread is in Await, and in that for room to send.
  bool awaiting_ = false;
  bool sending_ = false;
  bool stopping_ = false;
  std::thread tender_;
};

}  // namespace cleave
