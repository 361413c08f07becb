#include "core/nn/batch_share.h"

#include "ATen/ops/arange.h"
#include "ATen/ops/ones.h"
#include "ATen/ops/zeros.h"

#include "core/base/status.h"
#include "core/random/distributions.h"

namespace cleave {
namespace {

const BatchShare*& ThreadShare() {
  thread_local const BatchShare* share = nullptr;
  return share;
}

// [steps, rows]: whether each row has that step.
at::Tensor StepsWithin(const at::Tensor& lengths, int64_t steps) {
  return at::arange(steps, at::kLong).unsqueeze(1).lt(lengths);
}

}  // namespace

const BatchShare* CurrentShare() { return ThreadShare(); }

ShareScope::ShareScope(const BatchShare& share) { ThreadShare() = &share; }

ShareScope::~ShareScope() { ThreadShare() = nullptr; }

absl::StatusOr<at::Tensor> SumOverShares(const BatchShare& share, const at::Tensor& own) {
  ABSL_ASSIGN_OR_RETURN(const at::Tensor total, share.sum(own.detach()));
  at::Tensor result = own.sub(own.detach()).add(total);
  // Autograd's caller turns the exception back into a status.
  if (result.requires_grad())
    result.register_hook([sum = share.sum](const at::Tensor& part) { return sum(part).value(); });
  return result;
}

at::Tensor BatchKeepMask(const Key& key, const Shape& shape, std::optional<int64_t> batch_axis,
                         double rate, c10::Device device) {
  const BatchShare* const share = CurrentShare();
  if (share == nullptr || !batch_axis) return KeepMask(key, shape, rate, device);
  Shape whole = shape;
  whole[*batch_axis] = share->batch_rows;
  const at::Tensor own = KeepMaskSlice(key, whole, rate, *batch_axis, share->first, share->rows);
  if (shape[*batch_axis] == share->rows) return own.to(device);
  const at::Tensor filled = at::ones(shape, at::kBool);
  filled.narrow(*batch_axis, 0, share->rows).copy_(own);
  return filled.to(device);
}

at::Tensor BatchDropout(const Key& key, const at::Tensor& x, std::optional<int64_t> batch_axis,
                        double rate, const Shape& noise_shape) {
  if (rate == 0) return x;
  const Shape shape = noise_shape.empty() ? x.sizes().vec() : noise_shape;
  return DropByMask(x, BatchKeepMask(key, shape, batch_axis, rate, x.device()), rate);
}

absl::StatusOr<at::Tensor> PackedDropout(const Key& key, const at::Tensor& steps,
                                         const at::Tensor& lengths, const at::Tensor& order,
                                         double rate) {
  const BatchShare* const share = CurrentShare();
  if (share == nullptr || rate == 0) return Dropout(key, steps, rate);
  const at::Tensor own = at::zeros({share->batch_rows}, at::kDouble);
  own.narrow(0, share->first, share->rows).copy_(lengths.narrow(0, 0, share->rows));
  ABSL_ASSIGN_OR_RETURN(const at::Tensor all, share->sum(own));
  const auto [sorted, whole_order] = all.sort(/*stable=*/true, 0, /*descending=*/true);
  const at::Tensor real = StepsWithin(sorted, sorted[0].item<int64_t>());
  // Where the whole batch's packing has each step of each row. A filler takes some other row's.
  const at::Tensor places = real.flatten().cumsum(0).sub(1).view_as(real);
  const at::Tensor rows = order.add(share->first).clamp_max(share->batch_rows - 1);
  const at::Tensor chosen =
      places.index_select(1, whole_order.argsort().index_select(0, rows))
          .masked_select(StepsWithin(lengths.index_select(0, order), real.size(0)));
  const at::Tensor mask = KeepMask(key, {all.sum().item<int64_t>(), steps.size(1)}, rate, at::kCPU);
  return DropByMask(steps, mask.index_select(0, chosen).to(steps.device()), rate);
}

}  // namespace cleave
