#include "tests/support/memory_link.h"

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "core/base/status.h"

namespace cleave {
namespace {

struct Wire {
  struct End {
    std::string name;
    std::deque<Frame> inbox;
    absl::Status ended;
    absl::Status failed;
    bool receiving = false;

    bool HasNews() const { return !failed.ok() || !ended.ok() || !inbox.empty(); }
  };

  std::mutex mutex;
  std::condition_variable changed;
  std::array<End, 2> ends;
  Tap tap;
};

class MemoryLink final : public Link {
 public:
  MemoryLink(std::shared_ptr<Wire> wire, size_t side)
      : wire_(std::move(wire)), own_(wire_->ends[side]), other_(wire_->ends[1 - side]) {}

  absl::Status Send(const Frame& frame) override {
    const std::scoped_lock lock(wire_->mutex);
    ABSL_RETURN_IF_ERROR(own_.failed);
    ABSL_RETURN_IF_ERROR(own_.ended);
    traffic_.sent += static_cast<int64_t>(frame.ByteSizeLong());
    Frame& sent = other_.inbox.emplace_back(frame);
    if (wire_->tap) wire_->tap(own_.name, sent);
    wire_->changed.notify_all();
    return absl::OkStatus();
  }

  absl::StatusOr<Frame> Receive() override {
    std::unique_lock lock(wire_->mutex);
    if (other_.receiving && !other_.HasNews() && !own_.HasNews()) {
      own_.failed = WithCause(Cause::kInterrupted,
                              absl::DeadlineExceededError("each side waits for the other"));
    }
    own_.receiving = true;
    wire_->changed.wait(lock, [&] { return own_.HasNews(); });
    own_.receiving = false;
    ABSL_RETURN_IF_ERROR(own_.failed);
    if (own_.inbox.empty()) return own_.ended;
    Frame frame = std::move(own_.inbox.front());
    own_.inbox.pop_front();
    traffic_.received += static_cast<int64_t>(frame.ByteSizeLong());
    return frame;
  }

  bool Close(const v1::Farewell& farewell) override {
    const std::scoped_lock lock(wire_->mutex);
    other_.ended.Update(FarewellError(own_.name, farewell));
    wire_->changed.notify_all();
    return !own_.ended.ok() && !IsBreak(own_.ended);
  }

  void Cancel() override {
    const std::scoped_lock lock(wire_->mutex);
    own_.failed = Stopped();
    wire_->changed.notify_all();
  }

  const std::string& peer() const override { return other_.name; }
  Traffic traffic() const override { return traffic_; }

 private:
  std::shared_ptr<Wire> wire_;
  Wire::End& own_;
  Wire::End& other_;
  Traffic traffic_;
};

}  // namespace

LinkPair MemoryLinks(const std::string& leader, const std::string& partner, Tap tap) {
  const auto wire = std::make_shared<Wire>();
  wire->ends[0].name = leader;
  wire->ends[1].name = partner;
  wire->tap = std::move(tap);
  return {std::make_unique<MemoryLink>(wire, 0), std::make_unique<MemoryLink>(wire, 1)};
}

}  // namespace cleave
