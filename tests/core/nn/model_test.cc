#include "core/nn/model.h"

#include "core/nn/summary.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(Pass, GoesBackwardWithTheWeightsThatItRanWith) {
  const Value x = {Random({16, 4})};
  const Value error = {Random({16, 1})};
  const Value want = GoBack(Must(SmallModel().Forward(x, Key(5), InputGradient::kCompute)), error);

  Model model = SmallModel();
  const at::Tensor before = model.Weights().at("0.weight").clone();
  Pass early = Must(model.Forward(x, Key(5), InputGradient::kCompute));
  TrainOnce(model, 1);
  TrainOnce(model, 2);
  ASSERT_FALSE(model.Weights().at("0.weight").equal(before));
  EXPECT_TRUE(GoBack(std::move(early), error).tensor.equal(want.tensor));
}

TEST(Model, WithoutALossOrAnOptimizerIsTrainedByItsErrorsWithSgdAtOneHundredth) {
  Model model = ModelOf("[{layer: Linear, out_features: 1}]", {{kBatch, 2}});
  const auto before = model.Weights().at("0.bias").item<double>();
  const Value x = {Random({2, 2})};
  for (const char* error : {"[[1], [2]]", "[[3], [4]]"})
    GoBack(Must(model.Forward(x, Key(1))), {TensorOf(error)});
  model.Update();
  EXPECT_NEAR(model.Weights().at("0.bias").item<double>(), before - 0.1, 1e-6);
  EXPECT_THAT(model.TrainStep(x, Random({2}), Key(1)).status(), StatusIs(kFailedPrecondition));
  EXPECT_THAT(Must(model.Forward(x, Key(1))).Backward({Random({2})}).status(),
              IsInvalid("shape [2], but the output [2, 1]"));
}

TEST(Model, DrawsItsWeightsFromItsKey) {
  EXPECT_TRUE(Equal(SmallModel(1).Weights(), SmallModel(1).Weights()));
  EXPECT_FALSE(Equal(SmallModel(1).Weights(), SmallModel(2).Weights()));
}

TEST(Model, PredictsEachRowByItselfAndAsEvalModeDoes) {
  Model model = SmallModel();
  TrainOnce(model, 1);
  const at::Tensor x = Random({16, 4});
  const at::Tensor y = Must(model.Predict({x})).tensor;
  EXPECT_TRUE(y.narrow(0, 3, 1).allclose(Must(model.Predict({x.narrow(0, 3, 1)})).tensor));
  model.set_mode(Mode::kEval);
  EXPECT_TRUE(Must(model.Forward({x}, Key(1))).output().tensor.equal(y));
  model.set_mode(Mode::kTrain);
  EXPECT_FALSE(Must(model.Forward({x}, Key(1))).output().tensor.allclose(y));
}

TEST(Model, KeepsALossHistoryAndGivesInputGradientsWithoutLearning) {
  Model model = SmallModel();
  const std::vector<double> losses = {TrainOnce(model, 1), TrainOnce(model, 2)};
  const at::Tensor x = Random({3, 4});
  const at::Tensor labels = Random({3});
  const at::Tensor nudge = Random({3, 4}, 1).mul(1e-2);
  const auto loss = [&](const at::Tensor& at) {
    return Must(model.RowLosses({at}, labels)).mean().item<double>();
  };
  EXPECT_NEAR(Must(model.InputGradients({x}, labels)).tensor.mul(nudge).sum().item<double>(),
              (loss(x.add(nudge)) - loss(x.sub(nudge))) / 2, 1e-5);
  EXPECT_TRUE(model.gradients().empty());
  EXPECT_EQ(model.loss_history(), losses);
}

TEST(Model, TrainsOnABatchOfOneRowWithoutMovingBatchNormsStatistics) {
  Model model = SmallModel();
  const at::Tensor before = model.Weights().at("4.bias").clone();
  TrainOnce(model, 1, /*rows=*/1);
  EXPECT_FALSE(model.Weights().at("4.bias").equal(before));
  EXPECT_THAT(Values(model.Weights().at("1.running_var")), testing::Each(1));
}

TEST(Model, LeavesWhatIsFrozenAsItIsStatisticsIncluded) {
  Model model = ModelOf(R"([{layer: Sequential, trainable: false,
                             layers: [{layer: Linear, out_features: 3}, {layer: BatchNorm1d}]},
                            {layer: Linear, out_features: 1}])",
                        {{kBatch, 4}}, "MSELoss");
  NamedTensors before = model.Weights();
  for (auto& [name, tensor] : before) tensor = tensor.clone();
  model.FindParameter("1.bias")->set_trainable(false);
  TrainOnce(model, 1);
  for (const auto& [name, tensor] : model.Weights())
    EXPECT_EQ(tensor.equal(before[name]), name != "1.weight") << name;
  EXPECT_EQ(model.Parameters().size(), 6);
  EXPECT_EQ(model.FindParameter("0.1.running_var"), nullptr);
  EXPECT_EQ(Summary(model.network()), R"(Name  Layer          Output  Parameters
      input          [N, 4]
0     Sequential     [N, 3]  21
0.0     Linear       [N, 3]  15
0.1     BatchNorm1d  [N, 3]  6
1     Linear         [N, 1]  4
      total                  25 (21 frozen))");
}

TEST(Model, TakesAndGivesSeveralTensorsByNameOrPosition) {
  Model model =
      ModelOf(R"({layer: Parallel, merge: tuple, branches: {
      scaled: [{op: Index, index: age}, {layer: Linear, out_features: 1}],
      words: [{op: Index, index: 1}, {layer: EmbeddingBag, num_embeddings: 5, embedding_dim: 3}]}})",
              {.items = {{{kBatch, 1}}, {{kBatch, 2}, at::kLong}}, .names = {"age", "ids"}});
  EXPECT_EQ(SpecText(model.network().output()), "(scaled: [N, 1], words: [N, 3])");
  const Value age = {Random({2, 1})};
  const Value ids = {TensorOf("[[0, 4], [1, 1]]")};
  Pass pass = Must(model.Forward({.items = {ids, age}, .names = {"ids", "age"}}, Key(1),
                                 InputGradient::kCompute));
  EXPECT_THAT(pass.output().names, ElementsAre("scaled", "words"));
  EXPECT_EQ(Values(pass.output().items[1]),
            Values(Must(model.Predict({.items = {age, ids}})).items[1]));
  const Value gradient = GoBack(std::move(pass), {.items = {{TensorOf("[[1], [1]]")}, {}}});
  EXPECT_FALSE(gradient.items[0].tensor.defined());
  EXPECT_THAT(Values(gradient.items[1]),
              testing::Each(model.Weights().at("branches.scaled.1.weight").item<float>()));

  for (const auto& [input, want] :
       {std::pair(age, "but found one tensor"),
        std::pair(Value{.items = {age, ids}, .names = {"age", "id"}}, "\"ids\" is missing"),
        std::pair(Value{.items = {{Random({3, 1})}, ids}},
                  "input[1]: expected [N, 2] int64, but found [2, 2]"),
        std::pair(Value{.items = {age, {ids.tensor.add(1)}}}, "whole numbers from 0 to 4")}) {
    EXPECT_THAT(model.Predict(input).status(), IsInvalid(want));
  }
}

TEST(Model, ClipsModelsThatAreUpdatedTogetherByOneNorm) {
  ModelDefinition definition =
      Defined("[{layer: Linear, out_features: 1, bias: false}]", {{kBatch, 1}});
  definition.optimizer = Yaml("{optimizer: SGD, lr: 1, clip_grad_norm: 1}");
  Model first = Must(Model::Create(definition, Key(1)));
  Model second = Must(Model::Create(definition, Key(1)));
  const auto start = first.Weights().at("0.weight").item<double>();
  GoBack(Must(first.Forward({TensorOf("[[1]]")}, Key(1))), {TensorOf("[[3]]")});
  GoBack(Must(second.Forward({TensorOf("[[1]]")}, Key(1))), {TensorOf("[[4]]")});
  Model::UpdateTogether(std::array{&first, &second});
  EXPECT_NEAR(first.Weights().at("0.weight").item<double>(), start - 0.6, 1e-5);
  EXPECT_NEAR(second.Weights().at("0.weight").item<double>(), start - 0.8, 1e-5);
}

TEST(Model, InFloat16KeepsTinyGradientsAndSkipsAStepThatOverflows) {
  ModelDefinition definition = Defined("[{layer: Linear, out_features: 1}]", {{kBatch, 1}});
  definition.precision = kMixedFloat16;
  Model model = Must(Model::Create(definition, Key(1)));
  const auto gather = [&](const char* error) {
    GoBack(Must(model.Forward({TensorOf("[[1]]")}, Key(1))), {TensorOf(error)});
  };
  const std::vector<float> before = Values(model.Weights().at("0.bias"));
  gather("[[2]]");
  EXPECT_TRUE(model.overflowed());
  model.Update();
  EXPECT_EQ(Values(model.Weights().at("0.bias")), before);
  EXPECT_EQ(model.updater().scale(), Updater::kFirstScale / 2);

  // Far below float16's least value, 6e-8.
  gather("[[1e-9]]");
  EXPECT_NEAR(model.gradients().at("0.bias").item<double>(), 1e-9, 1e-11);
  for (int64_t step = 0; step < Updater::kStepsToGrow; ++step) model.Update();
  EXPECT_EQ(model.updater().scale(), Updater::kFirstScale);
}

TEST(Model, KeepsItsWeightsWhenTheLossIsNotFinite) {
  Model model = SmallModel();
  EXPECT_THAT(model.TrainStep({Random({16, 4})}, Random({16}).mul(1e30), Key(1)).status(),
              StatusIs(kOutOfRange));
  EXPECT_TRUE(model.Weights().at("0.weight").equal(SmallModel().Weights().at("0.weight")));
}

TEST(Model, RestoresNothingFromWeightsThatDoNotFit) {
  Model model = SmallModel(1);
  ModelState state = SmallModel(2).State();
  state.weights["4.weight"] = Random({1, 9});
  EXPECT_THAT(model.Restore(state),
              IsInvalid("float32 [1, 9], but the model needs float32 [1, 8]"));
  EXPECT_TRUE(Equal(model.Weights(), SmallModel(1).Weights()));
}

TEST(Model, LivesOnTheDeviceThatItWasMadeFor) {
  const DeviceScope scope(c10::kMeta);
  EXPECT_TRUE(SmallModel().Weights().at("0.weight").is_meta());
  const Model own = Must(Model::Create(SmallDefinition(), Key(1), c10::kCPU));
  EXPECT_TRUE(own.Weights().at("0.weight").is_cpu());
}

}  // namespace
}  // namespace cleave
