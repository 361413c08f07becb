// A bounded record of values that crossed, for a fixed sample of the training rows. It is written
// in every step, so it uses plain loops.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/tensor/safetensors.h"

namespace cleave {

// Wider values are kept as the sums of the columns that are this far apart.
inline constexpr int64_t kWidestSample = 128;

// The tensor of that name, which starts as zeros, for `rows` values of `width`.
at::Tensor& SampleTensor(NamedTensors& tape, const std::string& name, int64_t rows, int64_t width);

// Adds `scale` times the first `count` rows of `values` to those of `track` from `first` on. Both
// are plain.
void AddRows(const at::Tensor& values, int64_t count, float scale, const at::Tensor& track,
             int64_t first);

// One row out of each run of 2, 4, 8 or more, as needed to have at most `most`.
class RowSample {
 public:
  RowSample(int64_t rows, int64_t most);

  int64_t size() const { return size_; }
  // Among the training rows, as are `positions` below.
  at::Tensor Positions() const;

  // Both take a batch's plain `values`, and a track with a row for each row of the sample.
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
