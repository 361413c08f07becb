#include "core/tensor/product.h"

#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(Product, IsLibTorchsOnEveryEdgeOfATile) {
  for (const int64_t rows : {1, 9, 257}) {
    for (const int64_t depth : {1, 15, 513}) {
      for (const int64_t columns : {1, 8, 67}) {
        SCOPED_TRACE(ShapeText({rows, depth, columns}));
        const at::Tensor left = Random({rows, depth}, 1);
        const at::Tensor right = Random({depth, columns}, 2);
        const at::Tensor want = left.mm(right);
        for (const at::Tensor& got : {Product(left, right, Transposed::kNeither),
                                      Product(left.t().contiguous(), right, Transposed::kLeft),
                                      Product(left, right.t().contiguous(), Transposed::kRight)}) {
          EXPECT_TRUE(got.allclose(want, 0, 1e-4));
        }
      }
    }
  }
}

TEST(Product, HasTheSameBitsOnOneThreadAndOnTwo) {
  const at::Tensor left = Random({600, 600});
  UseComputeThreads(2);
  const at::Tensor on_two = Product(left, left, Transposed::kRight);
  UseComputeThreads(1);
  EXPECT_TRUE(on_two.equal(Product(left, left, Transposed::kRight)));
}

}  // namespace
}  // namespace cleave
