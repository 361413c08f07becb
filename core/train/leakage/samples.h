// Leakage samples: a bounded record of the activations and gradients that were exchanged, for a
// fixed sample of the training rows. It is written in every step, so it uses plain loops.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/tensor/safetensors.h"

namespace cleave {

// A wider row is folded to this width, by summing the columns that are this far apart.
inline constexpr int64_t kWidestSample = 128;

// The tensor `name` in `samples`, for `rows` rows of `width` values. It starts as zeros.
at::Tensor& SampleTensor(NamedTensors& samples, const std::string& name, int64_t rows,
                         int64_t width);

// Adds `scale` times the first `count` rows of `values` to the rows of `track`, starting at row
// `first`. Both tensors must satisfy IsPlain.
void AddRows(const at::Tensor& values, int64_t count, float scale, const at::Tensor& track,
             int64_t first);

// A sample of at most `most` rows. It takes all rows, or one from each run of 2, 4, 8 or more.
class RowSample {
 public:
  RowSample(int64_t rows, int64_t most);

  int64_t size() const { return size_; }
  // The sampled rows' positions among the training rows. `positions` below count the same way.
  at::Tensor Positions() const;

  // Both take a batch's `values` (see IsPlain), and write to a tensor with one row per sampled row.
  void Add(const at::Tensor& positions, const at::Tensor& values, float scale,
           const at::Tensor& sums) const;
  void Replace(const at::Tensor& positions, const at::Tensor& values,
               const at::Tensor& latest) const;

 private:
  int64_t PositionOf(int64_t place) const;
  // -1 for a row that is not in the sample.
  int64_t PlaceOf(int64_t position) const;

  int shift_ = 0;
  int64_t size_;
};

}  // namespace cleave
