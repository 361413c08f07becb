// Preprocessed rows that are dealt out among a party's workers. The daemon keeps only their
// numbers.
#pragma once

#include <memory>
#include <vector>

#include "core/data/preprocess/encoder.h"
#include "core/part/bottom.h"
#include "server/workers/worker_group.h"

namespace cleave {

class WorkerInput final : public RemoteInput {
 public:
  // As Input::Of. `id` is one that the `group` has not had.
  static absl::StatusOr<Input> DealOut(std::shared_ptr<WorkerGroup> group, int64_t id,
                                       const Preprocessing& preprocessing, const Dataset& dataset,
                                       const Rows& rows, const BadRow& bad);
  WorkerInput(const WorkerInput&) = delete;
  WorkerInput& operator=(const WorkerInput&) = delete;
  ~WorkerInput() override;

  Value Select(const at::Tensor& positions) const override;
  int64_t steps() const override { return steps_; }
  absl::StatusOr<CutsAt> CutsBy(const Bottom& bottom) const override;

  // Divides the rows at `positions` evenly among the workers. Training needs `fillers`.
  v1::WorkOrder::Batch Divide(const at::Tensor& positions, bool fillers) const;

 private:
  WorkerInput(std::shared_ptr<WorkerGroup> group, int64_t id, Dataset dataset, Encoder encoder);

  absl::Status Send(const BadRow& bad);
  // Their numbers at the workers, which are their places in `distinct_`.
  Shape NumbersOf(const at::Tensor& positions) const;

  const std::shared_ptr<WorkerGroup> group_;
  const int64_t id_;
  // The encoder refers to its cells.
  const Dataset dataset_;
  mutable Encoder encoder_;
  // The table's rows, in its order, which is the quickest to read from disk.
  Rows distinct_;
  // For each position.
  std::vector<int32_t> numbers_;
  // For each of `distinct_`, if they are sequences.
  std::vector<int32_t> lengths_;
  int64_t steps_ = 0;
};

}  // namespace cleave
