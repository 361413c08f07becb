// Makes a file's blocks on other threads, and hands them to the builder in their order.
#pragma once

#include <deque>
#include <future>
#include <utility>

#include "core/base/status.h"
#include "core/data/formats/table_builder.h"

namespace cleave {

class DraftQueue {
 public:
  explicit DraftQueue(TableBuilder& builder) : builder_(builder) {}

  // Starts `make`, which returns a TableBuilder::Draft or an error. An error that Add returns comes
  // from an earlier block.
  template <typename Maker>
  absl::Status Add(Maker make) {
    running_.push_back(std::async(std::launch::async, [make = std::move(make)]() mutable {
      return Guard([&]() -> absl::StatusOr<TableBuilder::Draft> { return make(); });
    }));
    return Drain(ReadingThreads());
  }

  absl::Status Finish() { return Drain(0); }

 private:
  // Waits until at most `left` blocks are being made.
  absl::Status Drain(size_t left) {
    for (; running_.size() > left; running_.pop_front()) {
      ABSL_ASSIGN_OR_RETURN(TableBuilder::Draft draft, running_.front().get());
      ABSL_RETURN_IF_ERROR(builder_.Append(std::move(draft)));
    }
    return absl::OkStatus();
  }

  TableBuilder& builder_;
  std::deque<std::future<absl::StatusOr<TableBuilder::Draft>>> running_;
};

}  // namespace cleave
