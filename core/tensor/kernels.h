// Loops over plain float32 arrays, for the paths on which a call through LibTorch would cost more
// than its arithmetic. Matrices are row-major. Results repeat bit for bit on one type of processor.
#pragma once

#include <cstdint>
#include <span>

// Compiles a function once for each SIMD width. The dynamic loader picks one for the processor.
#if defined(__x86_64__) && !defined(__clang__) && defined(CLEAVE_WITHOUT_AVX512)
#define CLEAVE_VECTORIZED [[gnu::target_clones("arch=x86-64-v3", "default")]]
#elif defined(__x86_64__) && !defined(__clang__)
#define CLEAVE_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define CLEAVE_VECTORIZED
#endif

namespace cleave::kernels {

// Writes `rows` rows of `columns` values, which start `stride` apart, as columns that start
// `out_stride` apart.
void TransposeInto(const float* in, int64_t rows, int64_t columns, int64_t stride, float* out,
                   int64_t out_stride);

// The same, as contiguous columns.
inline void Transpose(const float* in, int64_t rows, int64_t columns, int64_t stride, float* out) {
  TransposeInto(in, rows, columns, stride, out, rows);
}

// Adds `row` to each row of `matrix`.
void AddToRows(std::span<const float> row, std::span<float> matrix);

// The sum of each column of `matrix`, which is as wide as `sums`.
void SumColumns(std::span<const float> matrix, std::span<float> sums);

// ReLU, and its input's gradient given its `output`.
void Rectify(std::span<float> values);
void RectifyBackward(std::span<const float> gradient, const float* output, float* out);

bool AllFinite(std::span<const float> values);

struct AdamStep {
  // 1 - beta1 and 1 - beta2.
  float rate1;
  float rate2;
  float eps;
  // The learning rate, and the factor for the square root of `square`. Both are bias-corrected.
  float lr;
  float root_scale;
};
void Adam(AdamStep step, std::span<const float> gradient, float* mean, float* square,
          float* weight);

}  // namespace cleave::kernels
