// Lets several workers each run a network on a part of one training batch, with the result of one
// process. Dropout then draws its part of the whole batch's mask, and BatchNorm takes the whole
// batch's statistics.
#pragma once

#include <functional>
#include <optional>

#include "absl/status/statusor.h"

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// A worker has `rows` of the batch, from the row `first` on. After those it may have a filler: a
// copy of the batch's longest row, which counts for nothing and gets a gradient of zeros. With it,
// no worker is without rows, and all pad their sequences alike.
struct BatchShare {
  int64_t batch_rows = 0;
  int64_t first = 0;
  int64_t rows = 0;
  // Adds up a float64 tensor over all workers, which must each call it.
  std::function<absl::StatusOr<at::Tensor>(const at::Tensor&)> sum;
};

// Null unless this thread has a ShareScope.
const BatchShare* CurrentShare();

// Have one around the forward pass, and one around its backward pass. `share` must outlive it.
class ShareScope {
 public:
  explicit ShareScope(const BatchShare& share);
  ShareScope(const ShareScope&) = delete;
  ShareScope& operator=(const ShareScope&) = delete;
  ~ShareScope();
};

// BatchShare::sum, but differentiable.
absl::StatusOr<at::Tensor> SumOverShares(const BatchShare& share, const at::Tensor& own);

// KeepMask and Dropout for layers. The rows lie along `batch_axis`, unless they all share one mask.
at::Tensor BatchKeepMask(const Key& key, const Shape& shape, std::optional<int64_t> batch_axis,
                         double rate, c10::Device device);
at::Tensor BatchDropout(const Key& key, const at::Tensor& x, std::optional<int64_t> batch_axis,
                        double rate, const Shape& noise_shape = {});

// Dropout for `steps`, which pack sequences of `lengths` in the descending `order` of those.
absl::StatusOr<at::Tensor> PackedDropout(const Key& key, const at::Tensor& steps,
                                         const at::Tensor& lengths, const at::Tensor& order,
                                         double rate);

}  // namespace cleave
