#include "core/tensor/kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace cleave::kernels {
namespace {

constexpr int64_t kSide = 8;

// Interleaving the two halves of the rows, three times over, transposes them.
[[gnu::always_inline]] inline void TransposeSquare(const float* in, int64_t in_stride, float* out,
                                                   int64_t out_stride) {
  using Row [[gnu::vector_size(kSide * sizeof(float))]] = float;
  Row rows[kSide];
  for (int64_t i = 0; i < kSide; ++i) std::memcpy(&rows[i], in + i * in_stride, sizeof(Row));
  for (int round = 0; round < 3; ++round) {
    Row mixed[kSide];
    for (int64_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    for (int64_t i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
  for (int64_t i = 0; i < kSide; ++i) std::memcpy(out + i * out_stride, &rows[i], sizeof(Row));
}

}  // namespace

CLEAVE_VECTORIZED void TransposeInto(const float* in, int64_t rows, int64_t columns, int64_t stride,
                                     float* out, int64_t out_stride) {
  if (rows < kSide || columns < kSide) {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) out[j * out_stride + i] = in[i * stride + j];
    }
    return;
  }
  // The last square of each side overlaps the one before it.
  for (int64_t left = 0; left < columns; left += kSide) {
    const int64_t j = std::min(left, columns - kSide);
    for (int64_t top = 0; top < rows; top += kSide) {
      const int64_t i = std::min(top, rows - kSide);
      TransposeSquare(in + i * stride + j, stride, out + j * out_stride + i, out_stride);
    }
  }
}

CLEAVE_VECTORIZED void AddToRows(std::span<const float> row, std::span<float> matrix) {
  for (size_t start = 0; start < matrix.size(); start += row.size()) {
    for (size_t i = 0; i < row.size(); ++i) matrix[start + i] += row[i];
  }
}

CLEAVE_VECTORIZED void SumColumns(std::span<const float> matrix, std::span<float> sums) {
  std::ranges::fill(sums, 0);
  for (size_t start = 0; start < matrix.size(); start += sums.size()) {
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += matrix[start + i];
  }
}

// Avoids std::max, so that a NaN stays a NaN.
CLEAVE_VECTORIZED void Rectify(std::span<float> values) {
  for (float& value : values) value = value < 0 ? 0 : value;
}

CLEAVE_VECTORIZED void RectifyBackward(std::span<const float> gradient, const float* output,
                                       float* out) {
  for (size_t i = 0; i < gradient.size(); ++i) {
    const float passed = gradient[i];
    out[i] = output[i] <= 0 ? 0 : passed;
  }
}

CLEAVE_VECTORIZED bool AllFinite(std::span<const float> values) {
  constexpr uint32_t kExponent = 0x7F800000;
  uint32_t highest = 0;
  for (const float value : values) {
    highest = std::max(highest, std::bit_cast<uint32_t>(value) & kExponent);
  }
  return highest != kExponent;
}

CLEAVE_VECTORIZED void Adam(AdamStep step, std::span<const float> gradient, float* mean,
                            float* square, float* weight) {
  for (size_t i = 0; i < gradient.size(); ++i) {
    const float g = gradient[i];
    const float m = mean[i] + step.rate1 * (g - mean[i]);
    const float v = square[i] + step.rate2 * (g * g - square[i]);
    mean[i] = m;
    square[i] = v;
    weight[i] -= step.lr * m / (std::sqrt(v) * step.root_scale + step.eps);
  }
}

}  // namespace cleave::kernels
