#include "core/nn/converter.h"

#include "core/tensor/ops.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(ConvertedModel, GoesForwardAndBackThroughBothConverters) {
  Model model = ModelOf("[{layer: Linear, out_features: 1, bias: false}]", {{kBatch, 1}});
  ASSERT_THAT(model.FindParameter("0.weight")->Assign(TensorOf("[[3]]")), IsOk());
  const auto wrap = [](double x) { return Value{TensorOf("[[1.0]]").mul(x)}; };
  const ConvertedModel<double, double> squares = {
      model,
      [&](double x) {
        return Converted<double, Value>{
            wrap(x * x), [x](const Value& g) { return 2 * x * g.tensor.item<double>(); }};
      },
      [&](const Value& y) {
        return Converted<Value, double>{-y.tensor.item<double>(),
                                        [&](double g) { return wrap(-g); }};
      }};
  EXPECT_EQ(Must(squares.Predict(5)), -75);
  const Converted<double, double> result = Must(squares.Forward(5, Key(1)));
  EXPECT_EQ(Must(result.backward(2)), -60);
  EXPECT_THAT(Values(model.gradients().at("0.weight")), ElementsAre(-50));
  EXPECT_THAT(result.backward(2).status(), StatusIs(kFailedPrecondition, HasSubstr("already")));
}

TEST(PadSequences, LetsAModelTakeAndGiveListsOfAnyLengths) {
  Model model =
      ModelOf("[{layer: GRU, hidden_size: 3, bidirectional: true}, {op: Index, index: 0}]",
              {{kBatch, kSteps, 2}});
  const ConvertedModel<Tensors, Tensors> lists = {model, PadSequences, UnpadSequences};
  const Tensors x = {Random({2, 2}), Random({5, 2}, 1)};
  const auto both = Must(lists.Forward(x, Key(1)));
  const auto first = Must(lists.Forward({x[0]}, Key(1)));
  EXPECT_EQ(both.value[0].sizes(), (Shape{2, 6}));
  EXPECT_TRUE(both.value[0].allclose(first.value[0], 1e-4, 1e-6));
  EXPECT_TRUE(Must(both.backward(both.value))[0].allclose(Must(first.backward(first.value))[0],
                                                          1e-4, 1e-6));
  EXPECT_THAT(lists.Predict({x[0], Random({2, 3})}).status(),
              IsInvalid("differ only in their first axis"));
}

}  // namespace
}  // namespace cleave
