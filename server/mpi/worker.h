// Carries out the orders of worker.proto, at each worker.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "core/nn/batch_share.h"
#include "server/mpi/table_share.h"
#include "server/workers/messages.h"

namespace cleave {

class Worker {
 public:
  // `world` must outlive this.
  explicit Worker(World& world) : world_(world) {}

  // Only the first worker's request has the tensor, and only its response is complete.
  v1::WorkResponse Run(const v1::WorkRequest& request);

 private:
  struct KeptPass {
    BottomPass pass;
    BatchShare share;
    // Every worker's rows.
    Shape counts;
  };

  absl::Status Do(const v1::WorkOrder& order, const at::Tensor& rows, v1::WorkResponse& response);
  absl::Status Keep(const v1::WorkOrder::Keep& order, const at::Tensor& rows);
  absl::Status Score(const v1::WorkOrder::Batch& batch, v1::WorkResponse& response);
  absl::Status Forward(const v1::WorkOrder::Batch& batch, v1::WorkResponse& response);
  absl::Status Backward(const at::Tensor& gradient, v1::WorkResponse& response);
  // Returns whether any worker's have overflowed.
  absl::StatusOr<bool> SumGradients();
  absl::Status ReturnCuts(const at::Tensor& own, const Shape& counts, v1::WorkResponse& response);
  Bottom& bottom() { return model_.value().bottom; }

  World& world_;
  std::map<int64_t, TableShare> inputs_;
  std::optional<WorkersModel> model_;
  // Oldest first.
  std::deque<KeptPass> passes_;
};

}  // namespace cleave
