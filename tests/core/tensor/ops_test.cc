#include "core/tensor/ops.h"

#include "tests/support/tensors.h"

namespace cleave {
namespace {

std::vector<float> GradientOfSum(const at::Tensor& y, const at::Tensor& x) {
  return Values(Differentiate({y.sum()}, {TensorOf("1.0")}, {x})[0]);
}

TEST(Scatter, AddsRepeatsAndTakesWholeSlices) {
  const at::Tensor values = TensorOf("[1.0, 2, 4]").requires_grad_();
  const at::Tensor sums = Must(Scatter(TensorOf("[[0, 1], [1, 0], [0, 1]]"), values, {2, 2}));
  EXPECT_THAT(Values(sums), ElementsAre(0, 5, 2, 0));
  EXPECT_THAT(GradientOfSum(sums.square(), values), ElementsAre(10, 4, 10));
  EXPECT_THAT(
      Values(Must(Scatter(TensorOf("[[[1]], [[-1]]]"), TensorOf("[[[1, 2]], [[3, 4]]]"), {2, 2}))),
      ElementsAre(0, 0, 4, 6));
  EXPECT_THAT(Scatter(TensorOf("[[2]]"), TensorOf("[1]"), {2}).status(), IsInvalid("outside"));
  EXPECT_THAT(Scatter(TensorOf("[[0]]"), TensorOf("[1]"), {2, 2}).status(), IsInvalid("[1, 2]"));
  EXPECT_THAT(Scatter(TensorOf("[[0.5]]"), TensorOf("[1]"), {2}).status(), IsInvalid("whole"));
}

TEST(Slices, AreReadAndReplacedWithoutChangingTheInput) {
  const at::Tensor x = TensorOf("[[1.0, 2, 3], [4, 5, 6]]").requires_grad_();
  EXPECT_THAT(Values(Must(Slice(x, {1, 1}, {1, -1}))), ElementsAre(5, 6));
  const at::Tensor updated = Must(SliceUpdate(x, {0, 1}, TensorOf("[[8], [9]]")));
  EXPECT_THAT(Values(updated), ElementsAre(1, 8, 3, 4, 9, 6));
  EXPECT_THAT(GradientOfSum(updated, x), ElementsAre(1, 0, 1, 1, 0, 1));
  EXPECT_THAT(Values(Must(ScatterUpdate(x, TensorOf("[[1, 2]]"), TensorOf("[7]")))),
              ElementsAre(1, 2, 3, 4, 5, 7));
  EXPECT_THAT(Values(Must(Unstack(x, -1)).at(2)), ElementsAre(3, 6));
  EXPECT_THAT(Values(x), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(Slice(x, {1, 2}, {1, 2}).status(), IsInvalid("does not lie within [2, 3]"));
  EXPECT_THAT(SliceUpdate(x, {0}, TensorOf("[1]")).status(), IsInvalid("does not lie within"));
  EXPECT_THAT(Unstack(x, 2).status(), IsInvalid("no axis 2"));
}

TEST(ControlFlow, RunsOnlyWhatItShould) {
  const auto doubled = [](const at::Tensor& x) { return x.mul(2); };
  const auto small = [](const at::Tensor& x) { return x.lt(100); };
  const at::Tensor one = TensorOf("1");
  EXPECT_EQ(WhileLoop(small, doubled, one).item<int>(), 128);
  EXPECT_EQ(WhileLoop(small, doubled, one, 3).item<int>(), 8);
  EXPECT_EQ(WhileLoop(small, doubled, one, 0).item<int>(), 1);
  EXPECT_EQ(
      ForiLoop(2, 5, [](int64_t i, const at::Tensor& x) { return x.mul(i); }, one).item<int>(), 24);
  int calls = 0;
  EXPECT_EQ(Cond(small(one), [&] { return calls += 1; }, [&] { return calls += 10; }), 1);
  EXPECT_EQ(Cond(one.eq(0), [&] { return calls += 1; }, [&] { return calls += 10; }), 11);
}

TEST(VectorizedMap, GivesEachRowsResultFromOneCall) {
  const at::Tensor x = TensorOf("[[1.0, 2], [3, 4], [5, 6]]").requires_grad_();
  int calls = 0;
  const auto dot = [&](const Tensors& rows) {
    ++calls;
    return rows[0].dot(rows[1]);
  };
  const at::Tensor dots = Must(VectorizedMap(dot, {x, x.detach().flip(1)}));
  EXPECT_THAT(Values(dots), ElementsAre(4, 24, 60));
  EXPECT_THAT(GradientOfSum(dots, x), ElementsAre(2, 1, 4, 3, 6, 5));
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(Values(Must(VectorizedMap([](const Tensors&) { return TensorOf("7"); }, {x}))),
              ElementsAre(7, 7, 7));
  EXPECT_THAT(VectorizedMap(dot, {x, x.t()}).status(), IsInvalid("one first axis"));
}

TEST(CustomGradient, ReplacesTheGradientAndStopGradientEndsIt) {
  const at::Tensor x = TensorOf("[0.4, 1.7]").requires_grad_();
  const auto rounded = [](const Tensors& inputs) {
    return WithGradient{{inputs[0].round()},
                        [](const Tensors& upstream) { return Tensors{upstream[0].mul(3)}; }};
  };
  const at::Tensor y = CustomGradient(rounded, {x})[0];
  EXPECT_THAT(Values(y), ElementsAre(0, 2));
  EXPECT_THAT(GradientOfSum(y.mul(2).add(StopGradient(x)), x), ElementsAre(6, 6));
}

}  // namespace
}  // namespace cleave
