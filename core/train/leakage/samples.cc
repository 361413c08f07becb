#include "core/train/leakage/samples.h"

#include <algorithm>

#include "ATen/ops/zeros.h"

#include "core/tensor/tensor.h"

namespace cleave {
namespace {

void AddFolded(std::span<const float> row, float scale, std::span<float> kept) {
  for (size_t start = 0; start < row.size(); start += kept.size()) {
    const size_t count = std::min(kept.size(), row.size() - start);
    for (size_t i = 0; i < count; ++i) kept[i] += scale * row[start + i];
  }
}

// The rows of a plain matrix.
class PlainRows {
 public:
  explicit PlainRows(const at::Tensor& matrix)
      : values_(PlainValues(matrix)), width_(matrix.size(1)) {}

  std::span<float> operator[](size_t row) const { return values_.subspan(row * width_, width_); }

 private:
  std::span<float> values_;
  size_t width_;
};

std::span<const int64_t> Listing(const at::Tensor& positions) {
  return {positions.const_data_ptr<int64_t>(), static_cast<size_t>(positions.numel())};
}

}  // namespace

at::Tensor& SampleTensor(NamedTensors& samples, const std::string& name, int64_t rows,
                         int64_t width) {
  at::Tensor& track = samples[name];
  const std::array shape = {rows, std::min(width, kWidestSample)};
  if (!track.defined() || track.sizes() != at::IntArrayRef(shape)) {
    track = at::zeros(shape, at::kFloat);
  }
  return track;
}

void AddRows(const at::Tensor& values, int64_t count, float scale, const at::Tensor& track,
             int64_t first) {
  const PlainRows from(values);
  const PlainRows to(track);
  for (int64_t i = 0; i < count; ++i) AddFolded(from[i], scale, to[first + i]);
}

RowSample::RowSample(int64_t rows, int64_t most) : size_(rows) {
  for (; size_ > most; size_ /= 2) ++shift_;
}

int64_t RowSample::PositionOf(int64_t place) const {
  const uint64_t mixed = (static_cast<uint64_t>(place) * 0x9E3779B97F4A7C15) >> 32;
  return (place << shift_) + static_cast<int64_t>(mixed & ((uint64_t{1} << shift_) - 1));
}

int64_t RowSample::PlaceOf(int64_t position) const {
  const int64_t place = position >> shift_;
  return place < size_ && PositionOf(place) == position ? place : -1;
}

at::Tensor RowSample::Positions() const {
  Shape positions(size_);
  for (int64_t place = 0; place < size_; ++place) positions[place] = PositionOf(place);
  return IndexTensor(positions);
}

void RowSample::Add(const at::Tensor& positions, const at::Tensor& values, float scale,
                    const at::Tensor& sums) const {
  const std::span<const int64_t> listed = Listing(positions);
  const PlainRows from(values);
  const PlainRows to(sums);
  for (size_t i = 0; i < listed.size(); ++i) {
    if (const int64_t place = PlaceOf(listed[i]); place >= 0) AddFolded(from[i], scale, to[place]);
  }
}

void RowSample::Replace(const at::Tensor& positions, const at::Tensor& values,
                        const at::Tensor& latest) const {
  const PlainRows kept(latest);
  for (const int64_t position : Listing(positions)) {
    if (const int64_t place = PlaceOf(position); place >= 0) std::ranges::fill(kept[place], 0);
  }
  Add(positions, values, 1, latest);
}

}  // namespace cleave
