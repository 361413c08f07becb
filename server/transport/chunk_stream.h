// Either end of an Exchange call. Nothing here blocks but Poll, and the network is only served
// while a thread is in that. One read, one write and one Poll may be under way at once, from any
// threads.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <utility>

#include "grpcpp/completion_queue.h"

#include "cleave/v1/peer.pb.h"

namespace cleave {

class ChunkStream {
 public:
  // The end of a read or of a write.
  struct Event {
    bool of_read;
    // False once the stream is over.
    bool ok;
    v1::Chunk chunk;
  };

  // Every read and write must have ended.
  virtual ~ChunkStream() = default;

  virtual void StartRead() = 0;
  virtual void StartWrite(v1::Chunk chunk) = 0;
  virtual std::optional<Event> Poll(std::chrono::milliseconds longest) = 0;

  // Ends the stream, and with it any read or write.
  virtual void Abort() = 0;
};

// gRPC rounds deadlines up to a millisecond, so "now" would wait.
inline gpr_timespec PollDeadline(std::chrono::milliseconds longest) {
  return longest.count() == 0 ? gpr_inf_past(GPR_CLOCK_MONOTONIC)
                              : gpr_time_from_millis(longest.count(), GPR_TIMESPAN);
}

// A completion queue for one call.
class CallQueue : public grpc::CompletionQueue {
 public:
  ~CallQueue() override {
    Shutdown();
    AwaitOne();
  }

  // For the one operation that is under way.
  void AwaitOne() {
    void* tag = nullptr;
    bool ok = false;
    Next(&tag, &ok);
  }
};

// Over a gRPC stream whose messages each wrap a Chunk. A subclass opens and finishes the call.
template <typename Context, typename Stream, typename Outgoing, typename Incoming>
class GrpcChunkStream : public ChunkStream {
 public:
  void StartRead() override { stream->Read(&incoming_, &incoming_); }

  void StartWrite(v1::Chunk chunk) override {
    *outgoing_.mutable_chunk() = std::move(chunk);
    stream->Write(outgoing_, &outgoing_);
  }

  std::optional<Event> Poll(std::chrono::milliseconds longest) override {
    void* tag = nullptr;
    bool ok = false;
    if (queue.AsyncNext(&tag, &ok, PollDeadline(longest)) != CallQueue::GOT_EVENT)
      return std::nullopt;
    if (tag == &outgoing_) return Event{false, ok};
    return Event{true, ok, std::move(*incoming_.mutable_chunk())};
  }

  void Abort() override { context.TryCancel(); }

 protected:
  CallQueue queue;
  Context context;
  std::unique_ptr<Stream> stream;

 private:
  Incoming incoming_;
  Outgoing outgoing_;
};

}  // namespace cleave
