#include "core/nn/blob.h"

#include "core/tensor/safetensors.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(Blob, TrainsOnExactlyAsTheModelThatWroteIt) {
  Model model = SmallModel();
  TrainOnce(model, 1);
  TrainOnce(model, 2);
  model.FindParameter("4.bias")->set_trainable(false);
  Blob blob = Must(DecodeBlob(EncodeBlob({{"top", &model}}, {{"job", "j"}})));
  Model& restored = blob.models.at("top");
  EXPECT_EQ(blob.facts.at("job"), "j");
  EXPECT_EQ(TrainOnce(restored, 3), TrainOnce(model, 3));
  EXPECT_TRUE(Equal(restored.Weights(), model.Weights()));
  EXPECT_TRUE(Equal(restored.State().optimizer, model.State().optimizer));
  EXPECT_TRUE(model.State().optimizer.contains("0.weight.exp_avg_sq"));
}

TEST(Blob, IsRefusedWhenCutShortOrAlteredAnywhere) {
  const Model model = SmallModel();
  const std::string bytes = EncodeBlob({{"top", &model}}, {{"job", "j"}});
  for (size_t at = 0; at < bytes.size(); at += 7) {
    EXPECT_THAT(DecodeBlob(bytes.substr(0, at)).status(), StatusIs(kDataLoss)) << at;
    std::string altered = bytes;
    altered[at] ^= 1;
    EXPECT_THAT(DecodeBlob(altered).status(), Not(IsOk())) << at;
  }
}

TEST(CarryOver, BringsTheOptimizersStateOnlyIfItsSettingsAreTheSame) {
  Model saved = SmallModel();
  TrainOnce(saved, 1);
  for (const auto& [optimizer, want] :
       {std::pair("{lr: 1e-1, optimizer: Adam, betas: [0.9, 0.999], foreach: null}",
                  Carried::kWeightsAndOptimizer),
        std::pair("{optimizer: Adam, lr: 0.2}", Carried::kWeightsOnly),
        std::pair("{optimizer: AdamW, lr: 0.1}", Carried::kWeightsOnly)}) {
    ModelDefinition definition = SmallDefinition();
    definition.optimizer = Yaml(optimizer);
    Model model = Must(Model::Create(definition, Key(2)));
    EXPECT_EQ(Must(CarryOver(saved, model)), want) << optimizer;
    EXPECT_TRUE(Equal(model.Weights(), saved.Weights()));
    EXPECT_EQ(
        Equal(WeightsOf("0", model.State().optimizer), WeightsOf("0", saved.State().optimizer)),
        want == Carried::kWeightsAndOptimizer);
  }
  Model other = ModelOf("[{layer: Linear, out_features: 7}]", {{kBatch, 4}});
  EXPECT_THAT(CarryOver(saved, other).status(),
              IsInvalid("\"0.bias\" is float32 [8], but the model needs float32 [7]"));
}

TEST(CarryOver, KeepsTheSchedulesEpochWhenEpochsChangeTheirLength) {
  ModelDefinition definition = SmallDefinition();
  definition.optimizer =
      Yaml("{optimizer: SGD, lr: 1, schedule: {scheduler: StepLR, step_size: 1, gamma: 0.5}}");
  definition.horizon = {.steps_per_epoch = 3};
  Model saved = Must(Model::Create(definition, Key(1)));
  for (int step = 0; step < 6; ++step) saved.Update();
  definition.horizon = {.steps_per_epoch = 1};
  Model model = Must(Model::Create(definition, Key(1)));
  Must(CarryOver(saved, model));
  model.Update();
  EXPECT_EQ(
      Must(DecodeBlob(EncodeBlob({{"top", &model}}))).models.at("top").updater().learning_rate(),
      0.125);
}

TEST(DecodeWeights, RefusesAnAlteredBlobAndValuesThatAreNotFinite) {
  const Model model = SmallModel();
  std::string bytes = EncodeBlob({{"top", &model}});
  EXPECT_THAT(DecodeWeights(bytes).status(), IsOk());
  bytes.end()[-4] ^= 1;
  EXPECT_THAT(DecodeWeights(bytes).status(), IsInvalid("checksum"));
  EXPECT_THAT(DecodeWeights(EncodeSafetensors({{{"0.bias", TensorOf("[0.0]").log()}}})).status(),
              IsInvalid("infinity"));
}

TEST(Blob, FromANewerReleaseIsRefusedByItsVersion) {
  const Model model = SmallModel();
  Safetensors file = Must(DecodeSafetensors(EncodeBlob({{"top", &model}}, {})));
  file.metadata["cleave.format"] = "99";
  EXPECT_THAT(DecodeBlob(EncodeSafetensors(file)).status(),
              StatusIs(kFailedPrecondition, HasSubstr("format 99")));
}

}  // namespace
}  // namespace cleave
