#include "core/tensor/product.h"

#include <algorithm>

#include "ATen/Parallel.h"
#include "ATen/native/CPUBlas.h"

#include "core/tensor/kernels.h"

namespace cleave {
namespace {

// A tile of the right matrix stays in the processor's cache while the left one passes over it.
constexpr int64_t kTileColumns = 64;
constexpr int64_t kTileDepth = 512;
// A right matrix this narrow is compact enough to be read where it is.
constexpr int64_t kWidestInPlace = 128;
// Each shape gets a kernel of its own, so this bounds the number of kernels.
constexpr int64_t kRowsAtOnce = 256;
// The number of multiplications that makes it worth waking another thread.
constexpr int64_t kThreadsShare = 1 << 23;

struct Factors {
  // Writes the product's columns from `first`, for the width of a tile.
  void MultiplyStrip(int64_t first, float* tile) const {
    const int64_t width = std::min(kTileColumns, columns - first);
    for (int64_t k = 0; k < depth; k += kTileDepth) {
      const int64_t height = std::min(kTileDepth, depth - k);
      const float* factor = tile;
      int64_t stride = width;
      if (right_transposed) {
        kernels::Transpose(right + first * depth + k, width, height, depth, tile);
      } else if (columns <= kWidestInPlace) {
        factor = right + k * columns + first;
        stride = columns;
      } else {
        for (int64_t i = 0; i < height; ++i) {
          std::copy_n(right + (k + i) * columns + first, width, tile + i * width);
        }
      }
      for (int64_t row = 0; row < rows; row += kRowsAtOnce) {
        at::native::cpublas::brgemm(std::min(kRowsAtOnce, rows - row), width, height, depth, stride,
                                    columns, /*add_C=*/k > 0, left + row * depth + k, factor,
                                    out + row * columns + first);
      }
    }
  }

  const float* left;
  const float* right;
  bool right_transposed;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  float* out;
};

}  // namespace

at::Tensor Product(const at::Tensor& left, const at::Tensor& right, Transposed transposed) {
  at::Tensor straight = left;
  if (transposed == Transposed::kLeft) {
    straight = EmptyPlain({left.size(1), left.size(0)});
    kernels::Transpose(left.const_data_ptr<float>(), left.size(0), left.size(1), left.size(1),
                       straight.data_ptr<float>());
  }
  const bool by_rows = transposed == Transposed::kRight;
  at::Tensor product = EmptyPlain({straight.size(0), right.size(by_rows ? 0 : 1)});
  const Factors factors = {straight.const_data_ptr<float>(),
                           right.const_data_ptr<float>(),
                           by_rows,
                           straight.size(0),
                           straight.size(1),
                           product.size(1),
                           product.data_ptr<float>()};
  const int64_t strips = (factors.columns + kTileColumns - 1) / kTileColumns;
  const int64_t grain = 1 + kThreadsShare / (straight.numel() * kTileColumns);
  at::parallel_for(0, strips, grain, [&](int64_t begin, int64_t end) {
    alignas(64) float tile[kTileDepth * kTileColumns];
    for (int64_t i = begin; i < end; ++i) factors.MultiplyStrip(i * kTileColumns, tile);
  });
  return product;
}

}  // namespace cleave
