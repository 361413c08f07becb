#include "core/nn/model.h"

#include "ATen/CPUGeneratorImpl.h"

#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(Pass, GoesBackwardWithTheWeightsThatItRanWith) {
  const at::Tensor x = RandomRows(16, 4);
  const at::Tensor error = RandomRows(16, 1);
  const at::Tensor want = SmallModel().Forward(x, Key(5), InputGradient::kCompute).Backward(error);

  Model model = SmallModel();
  const at::Tensor before = model.Weights().at("0.weight").clone();
  Pass early = model.Forward(x, Key(5), InputGradient::kCompute);
  TrainOnce(model, 1);
  TrainOnce(model, 2);
  ASSERT_FALSE(model.Weights().at("0.weight").equal(before));
  EXPECT_TRUE(std::move(early).Backward(error).equal(want));
}

TEST(Model, LeavesTheGlobalGeneratorAlone) {
  const at::Tensor before = at::detail::getDefaultCPUGenerator().get_state();
  Model model = SmallModel();
  TrainOnce(model, 1);
  EXPECT_TRUE(at::detail::getDefaultCPUGenerator().get_state().equal(before));
}

TEST(Model, DrawsItsWeightsFromItsKeyWithinPyTorchsBound) {
  EXPECT_TRUE(Equal(SmallModel(1).Weights(), SmallModel(1).Weights()));
  EXPECT_FALSE(Equal(SmallModel(1).Weights(), SmallModel(2).Weights()));
  const auto largest = SmallModel().Weights().at("0.weight").abs().max().item<double>();
  EXPECT_GT(largest, 0.4);
  EXPECT_LE(largest, 0.5);
}

TEST(Model, PredictsEachRowByItselfAndWithoutDropout) {
  Model model = SmallModel();
  TrainOnce(model, 1);
  const at::Tensor x = RandomRows(16, 4);
  EXPECT_TRUE(model.Predict(x).narrow(0, 3, 1).allclose(model.Predict(x.narrow(0, 3, 1))));
}

TEST(Model, TrainsOnABatchOfOneRowWithoutMovingBatchNormsStatistics) {
  Model model = SmallModel();
  const at::Tensor before = model.Weights().at("4.bias").clone();
  TrainOnce(model, 1, /*rows=*/1);
  EXPECT_FALSE(model.Weights().at("4.bias").equal(before));
  EXPECT_THAT(Values(model.Weights().at("1.running_var")), testing::Each(1));
}

TEST(Model, KeepsItsWeightsWhenTheLossIsNotFinite) {
  Model model = SmallModel();
  const at::Tensor labels = RandomRows(16, 1).flatten().mul(1e30);
  EXPECT_THAT(model.TrainStep(RandomRows(16, 4), labels, Key(1)).status(), StatusIs(kOutOfRange));
  EXPECT_TRUE(model.Weights().at("0.weight").equal(SmallModel().Weights().at("0.weight")));
}

TEST(Model, RestoresNothingFromWeightsThatDoNotFit) {
  Model model = SmallModel(1);
  NamedTensors weights = SmallModel(2).Weights();
  weights["4.weight"] = RandomRows(1, 9);
  EXPECT_THAT(
      model.Restore(weights, model.OptimizerState(), 0),
      StatusIs(kInvalidArgument, HasSubstr("float32 [1, 9], but the model needs float32 [1, 8]")));
  EXPECT_TRUE(Equal(model.Weights(), SmallModel(1).Weights()));
}

}  // namespace
}  // namespace cleave
