#include "server/mpi/table_share.h"

#include <algorithm>
#include <numeric>

#include "core/base/status.h"

namespace cleave {
namespace {

// How many of the first `rows` rows of an input a worker keeps.
int64_t RowsKeptBy(int64_t worker, int64_t workers, int64_t rows) {
  return (rows + workers - 1 - worker) / workers;
}

// The counts for the first worker alone to send or receive, and those of each worker with it.
std::pair<Shape, Shape> CountsWithFirst(const World& world, const Shape& counts) {
  Shape with_first(world.size());
  with_first[0] = counts[world.rank()];
  return {world.rank() == 0 ? counts : Shape(world.size()), with_first};
}

bool IsShareOfBatch(const v1::WorkOrder::Share& share) {
  return share.count() >= 0 && share.count() <= share.rows_size() &&
         std::ranges::all_of(share.rows(), [](int64_t row) { return row >= 0; });
}

}  // namespace

absl::StatusOr<at::Tensor> ScatterRows(World& world, const at::Tensor& rows, const Shape& counts) {
  const auto [sent, received] = CountsWithFirst(world, counts);
  return world.ExchangeRows(rows, sent, received);
}

absl::StatusOr<at::Tensor> GatherRows(World& world, const at::Tensor& rows, const Shape& counts) {
  const auto [received, sent] = CountsWithFirst(world, counts);
  return world.ExchangeRows(rows, sent, received);
}

TableShare::TableShare(World& world, const v1::WorkOrder::Keep& order)
    : world_(world),
      shape_(order.shape().begin(), order.shape().end()),
      sequence_(order.sequence()),
      rows_(EmptyPlain({RowsKeptBy(world.rank(), world.size(), order.total_rows()),
                        static_cast<int64_t>(KnownElements(shape_)) + (sequence_ ? 1 : 0)})) {}

absl::Status TableShare::Keep(const v1::WorkOrder::Keep& order, const at::Tensor& rows) {
  if (order.rows() < 0) return absl::InternalError("the order has no rows to keep.");
  Shape counts;
  Shape by_worker;
  for (int worker = 0; worker < world_.size(); ++worker) {
    counts.push_back(RowsKeptBy(worker, world_.size(), order.rows()));
    for (int64_t row = worker; row < order.rows(); row += world_.size()) by_worker.push_back(row);
  }
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor own,
      ScatterRows(world_, rows.defined() ? rows.index_select(0, IndexTensor(by_worker)) : rows_,
                  counts));
  rows_.narrow(0, order.first_row() / world_.size(), own.size(0)).copy_(own);
  return absl::OkStatus();
}

absl::StatusOr<Value> TableShare::Collect(const v1::WorkOrder::Batch& batch) const {
  const int workers = world_.size();
  if (batch.shares_size() != workers || !std::ranges::all_of(batch.shares(), IsShareOfBatch))
    return absl::InternalError("the batch is not divided among these workers.");
  Shape sent(workers);
  Shape kept_here;
  for (int worker = 0; worker < workers; ++worker) {
    for (const int64_t row : batch.shares(worker).rows()) {
      if (row % workers != world_.rank()) continue;
      kept_here.push_back(row / workers);
      ++sent[worker];
    }
  }
  const auto& wanted = batch.shares(world_.rank()).rows();
  Shape received(workers);
  for (const int64_t row : wanted) ++received[row % workers];
  Shape next(workers);
  std::exclusive_scan(received.begin(), received.end(), next.begin(), int64_t{0});
  Shape arrivals;
  for (const int64_t row : wanted) arrivals.push_back(next[row % workers]++);

  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor arrived,
      world_.ExchangeRows(rows_.index_select(0, IndexTensor(kept_here)), sent, received));
  const at::Tensor own = arrived.index_select(0, IndexTensor(arrivals));
  if (!sequence_) return Value{own.unflatten(1, shape_)};
  return Value{own.slice(1, 0, -1).contiguous().unflatten(1, shape_),
               own.select(1, -1).to(at::kLong)};
}

}  // namespace cleave
