#include "core/nn/wrapped_module.h"

#include "ATen/CPUGeneratorImpl.h"

#include "core/nn/blob.h"
#include "tests/support/gate.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

Model Gated(const std::string& args, int64_t seed = 1) {
  RegisterGate();
  const std::string layers =
      absl::StrCat("[{layer: Gate, ", args, "}, {layer: Linear, out_features: 1}]");
  return Must(Model::Create(Defined(layers, {{kBatch, 4}}, "MSELoss"), Key(seed)));
}

TEST(WrappedModule, TrainsAsTheModuleDoesByItself) {
  Model model = Gated("width: 3");
  GateModule plain(4, 3, 0);
  const auto weights = [&](const std::string& name) { return model.Weights().at(name).clone(); };
  for (const auto& item : plain.named_parameters())
    item.value().detach().copy_(weights("0." + item.key()));
  const at::Tensor x = Random({5, 4}).requires_grad_();
  const at::Tensor error = Random({5, 1});
  at::linear(plain.forward(x), weights("1.weight")).backward(error);

  Pass early = Must(model.Forward({x}, Key(1), InputGradient::kCompute));
  // It goes backward only after the weights have moved on.
  TrainOnce(model, 1);
  TrainOnce(model, 2);
  EXPECT_TRUE(GoBack(std::move(early), {error}).tensor.allclose(x.grad()));
  for (const auto& item : plain.named_parameters()) {
    EXPECT_TRUE(model.gradients().at("0." + item.key()).allclose(item.value().grad()))
        << item.key();
    EXPECT_FALSE(weights("0." + item.key()).equal(item.value()));
  }
}

TEST(WrappedModule, DrawsFromTheModelsKeysAndNotTheGlobalGenerator) {
  const at::Tensor generator = at::detail::getDefaultCPUGenerator().get_state();
  std::array models = {Gated("width: 3, p: 0.5"), Gated("width: 3, p: 0.5"),
                       Gated("width: 3, p: 0.5", 2)};
  EXPECT_FALSE(models[0].Weights().at("0.gate.bias").equal(models[2].Weights().at("0.gate.bias")));
  EXPECT_EQ(TrainOnce(models[0], 1), TrainOnce(models[1], 1));
  const auto output = [&](int64_t key) {
    return Values(Must(models[0].Forward({Random({9, 4})}, Key(key))).output());
  };
  EXPECT_NE(output(1), output(2));
  EXPECT_TRUE(at::detail::getDefaultCPUGenerator().get_state().equal(generator));
}

TEST(WrappedModule, ComesBackFromABlobWithItsBuffersAndWhatItsSerializerWrote) {
  Model model = Gated("width: 3, p: 0.5");
  TrainOnce(model, 1);
  Blob blob = Must(DecodeBlob(EncodeBlob({{"model", &model}})));
  Model& restored = blob.models.at("model");
  EXPECT_EQ(TrainOnce(restored, 2), TrainOnce(model, 2));
  EXPECT_THAT(Values(restored.Weights().at("0.rows")), ElementsAre(32));
  EXPECT_EQ(restored.State().extra.at("0._extra_state"), "2");
}

TEST(WrappedModule, IsPlannedLikeAnyLayer) {
  RegisterGate();
  const auto plan = [](const char* layers, const Shape& shape) {
    return Network::Plan(Yaml(layers), {shape}, "top");
  };
  EXPECT_EQ(SpecText(Must(plan("[{layer: Gate, width: 3}]", {kBatch, kSteps, 4})).output()),
            "[N, T, 3]");
  EXPECT_EQ(
      SpecText(Must(plan("[{layer: Gate, width: 3}, {layer: ReLU}]", {kBatch, kUnknown})).output()),
      "?");
  EXPECT_THAT(plan("[{layer: Gate, width: 100}]", {kBatch, 4}).status(), IsInvalid("top[0].width"));
  EXPECT_THAT(plan("[{layer: Gate, width: 1}]", {kBatch}).status(),
              IsInvalid("does not work on [N]"));
  EXPECT_THAT(RegisterModule("Linear", nullptr), StatusIs(kAlreadyExists));
}

}  // namespace
}  // namespace cleave
