#include "server/workers/worker_input.h"

#include <algorithm>
#include <utility>

#include "ATen/ops/cat.h"

#include "core/base/status.h"
#include "server/workers/messages.h"

namespace cleave {
namespace {

constexpr int64_t kMessageValues = 1 << 19;

absl::Status NoBadRow(int64_t /*position*/, const absl::Status& why) { return why; }

}  // namespace

WorkerInput::WorkerInput(std::shared_ptr<WorkerGroup> group, int64_t id, Dataset dataset,
                         Encoder encoder)
    : group_(std::move(group)),
      id_(id),
      dataset_(std::move(dataset)),
      encoder_(std::move(encoder)) {}

WorkerInput::~WorkerInput() { group_->Order().set_drop(id_); }

absl::StatusOr<Input> WorkerInput::DealOut(std::shared_ptr<WorkerGroup> group, int64_t id,
                                           const Preprocessing& preprocessing,
                                           const Dataset& dataset, const Rows& rows,
                                           const BadRow& bad) {
  ABSL_ASSIGN_OR_RETURN(Encoder encoder,
                        Encoder::Bind(preprocessing.form(), preprocessing.features(), dataset));
  const std::shared_ptr<WorkerInput> input(
      new WorkerInput(std::move(group), id, dataset, std::move(encoder)));
  input->numbers_.resize(rows.size());
  for (const auto [row, position] : InTableOrder(rows)) {
    if (input->distinct_.empty() || input->distinct_.back() != row) input->distinct_.push_back(row);
    input->numbers_[position] = static_cast<int32_t>(input->distinct_.size() - 1);
  }
  ABSL_RETURN_IF_ERROR(input->Send(bad ? bad : NoBadRow));
  return Input(input);
}

absl::Status WorkerInput::Send(const BadRow& bad) {
  ABSL_ASSIGN_OR_RETURN(const Value none, encoder_.Encode({}, bad));
  steps_ = none.tensor.size(1);
  const at::IntArrayRef shape = none.tensor.sizes().slice(1);
  const int64_t workers = group_->config().count;
  const auto width = static_cast<int64_t>(KnownElements(shape));
  const int64_t most = workers * std::max<int64_t>(1, kMessageValues / width / workers);
  for (int64_t first = 0; first < std::ssize(distinct_); first += most) {
    const auto some = std::span(distinct_).subspan(first);
    const int64_t count = std::min(most, std::ssize(some));
    ABSL_ASSIGN_OR_RETURN(const Value x,
                          encoder_.Encode({some.begin(), some.begin() + count}, bad));
    v1::WorkOrder::Keep& keep = *group_->Order().mutable_keep();
    keep.set_input(id_);
    keep.set_total_rows(std::ssize(distinct_));
    keep.set_first_row(first);
    keep.set_rows(count);
    keep.mutable_shape()->Assign(shape.begin(), shape.end());
    keep.set_sequence(x.lengths.defined());
    at::Tensor flat = x.tensor.flatten(1);
    if (keep.sequence()) {
      const auto* const lengths = x.lengths.const_data_ptr<int64_t>();
      lengths_.insert(lengths_.end(), lengths, lengths + count);
      flat = at::cat({flat, x.lengths.unsqueeze(1).to(at::kFloat)}, 1);
    }
    ABSL_RETURN_IF_ERROR(group_->Call(flat).status());
  }
  return absl::OkStatus();
}

Shape WorkerInput::NumbersOf(const at::Tensor& positions) const {
  const auto listed = positions.accessor<int64_t, 1>();
  Shape numbers(listed.size(0));
  for (int64_t i = 0; i < listed.size(0); ++i) numbers[i] = numbers_.at(listed[i]);
  return numbers;
}

Value WorkerInput::Select(const at::Tensor& positions) const {
  Rows rows = NumbersOf(positions);
  for (int64_t& row : rows) row = distinct_[row];
  return encoder_.Encode(rows, IgnoreBadRow).value();
}

v1::WorkOrder::Batch WorkerInput::Divide(const at::Tensor& positions, bool fillers) const {
  const Shape numbers = NumbersOf(positions);
  const auto length = [&](int64_t number) { return lengths_.empty() ? 1 : lengths_[number]; };
  const int64_t longest = std::ranges::max(numbers, {}, length);
  const int64_t workers = group_->config().count;
  v1::WorkOrder::Batch batch;
  batch.set_input(id_);
  auto next = numbers.begin();
  for (int64_t worker = 0; worker < workers; ++worker) {
    v1::WorkOrder::Share& share = *batch.add_shares();
    share.set_count((std::ssize(numbers) + workers - 1 - worker) / workers);
    share.mutable_rows()->Assign(next, next + share.count());
    next += share.count();
    if (fillers && std::ranges::count(share.rows(), length(longest), length) == 0)
      share.add_rows(longest);
  }
  return batch;
}

absl::StatusOr<CutsAt> WorkerInput::CutsBy(const Bottom& bottom) const {
  group_->Order().set_load(EncodeWorkersModel(bottom, {}));
  return [this](const at::Tensor& positions) -> absl::StatusOr<at::Tensor> {
    *group_->Order().mutable_score() = Divide(positions, false);
    ABSL_ASSIGN_OR_RETURN(const v1::WorkResponse response, group_->Call());
    return DecodeRows(response.result());
  };
}

}  // namespace cleave
