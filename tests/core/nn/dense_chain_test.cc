#include "core/nn/dense_chain.h"

#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(DenseChain, GivesWhatAutogradGives) {
  for (const char* middle :
       {"layer: ReLU", "layer: Identity", "layer: Dropout, p: 0.3", "layer: Tanh", "layer: Sigmoid",
        "layer: LeakyReLU, negative_slope: -0.2", "layer: ELU, alpha: 0.5", "layer: GELU",
        "layer: SiLU", "layer: Mish", "layer: ReLU6", "layer: Hardtanh, min_val: -0.2",
        "layer: Softplus, beta: 2", "layer: Softmax", "layer: LogSoftmax",
        "layer: Linear, out_features: 9, bias: false",
        "layer: Linear, out_features: 9, trainable: false"}) {
    SCOPED_TRACE(middle);
    const std::string layers = absl::StrCat("[{", middle, "}, {layer: Linear, out_features: 20}, {",
                                            middle, "}, {layer: Linear, out_features: 3}]");
    const at::Tensor x = Random({11, 5}).mul(8);
    // Only a contiguous input is taken by the chain.
    const auto run = [&](const at::Tensor& input) {
      Model model = ModelOf(layers, {{kBatch, 5}});
      EXPECT_TRUE(model.fused());
      Pass pass = Must(model.Forward({input}, Key(3), InputGradient::kCompute));
      const at::Tensor output = pass.output().tensor;
      const at::Tensor back = GoBack(std::move(pass), {Random({11, 3})}).tensor;
      NamedTensors all = model.gradients();
      all.insert({{"output", output}, {"input", back}});
      return all;
    };
    const NamedTensors fused = run(x);
    const NamedTensors recorded = run(x.t().contiguous().t());
    ASSERT_EQ(fused.size(), recorded.size());
    for (const auto& [name, want] : recorded) {
      EXPECT_TRUE(fused.at(name).allclose(want, 1e-4, 1e-5)) << name;
    }
  }
}

TEST(Linear, HasTheGradientsOfFloat64WhenItIsLargeAndAutogradRunsIt) {
  const auto gradients = [](const Precision& precision) {
    ModelDefinition definition = Defined(
        "[{layer: Linear, out_features: 130}, {layer: Softsign}, {layer: Linear, out_features: "
        "70}]",
        {{kBatch, 90}});
    definition.precision = precision;
    Model model = Must(Model::Create(definition, Key(1)));
    GoBack(Must(model.Forward({Random({300, 90})}, Key(1))), {Random({300, 70})});
    return model.gradients();
  };
  const NamedTensors got = gradients(kFloat32);
  ASSERT_EQ(got.size(), 4);
  for (const auto& [name, want] : gradients(kFloat64)) {
    EXPECT_TRUE(got.at(name).allclose(want.to(at::kFloat), 0, 1e-3)) << name;
  }
}

TEST(DenseChain, LeavesOtherNetworksToAutograd) {
  const std::string linear = "[{layer: Linear, out_features: 2}]";
  EXPECT_FALSE(SmallModel().fused());
  EXPECT_FALSE(ModelOf(linear, {{kBatch, 3, 4}}).fused());
  for (const Precision& precision : kPrecisions) {
    ModelDefinition definition = Defined(linear, {{kBatch, 4}});
    definition.precision = precision;
    EXPECT_EQ(Must(Model::Create(definition, Key(1))).fused(), precision.name == "float32");
  }
}

}  // namespace
}  // namespace cleave
