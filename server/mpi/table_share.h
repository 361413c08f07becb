// One worker's share of the preprocessed rows of an input. A batch is drawn from all shares, and so
// the workers swap its rows until each has an equal, consecutive part of it.
#pragma once

#include "cleave/v1/worker.pb.h"
#include "core/tensor/value.h"
#include "server/mpi/world.h"

namespace cleave {

// Gives each worker i `counts[i]` consecutive rows of those that the first has. The others' `rows`
// only give the width and the dtype.
absl::StatusOr<at::Tensor> ScatterRows(World& world, const at::Tensor& rows, const Shape& counts);
// The reverse.
absl::StatusOr<at::Tensor> GatherRows(World& world, const at::Tensor& rows, const Shape& counts);

class TableShare {
 public:
  // `world` must outlive this.
  TableShare(World& world, const v1::WorkOrder::Keep& order);

  // Only the first worker has the order's `rows`.
  absl::Status Keep(const v1::WorkOrder::Keep& order, const at::Tensor& rows);

  // This worker's part of the batch, with any filler.
  absl::StatusOr<Value> Collect(const v1::WorkOrder::Batch& batch) const;

  int64_t bytes() const { return static_cast<int64_t>(rows_.nbytes()); }

 private:
  World& world_;
  Shape shape_;
  bool sequence_;
  // Laid out as in the order.
  at::Tensor rows_;
};

}  // namespace cleave
