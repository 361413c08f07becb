#include "core/nn/ramps.h"

#include "ATen/ops/cat.h"

#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace cleave {
namespace {

std::shared_ptr<const Ramps> TwoNumbers() {
  return std::make_shared<Ramps>(std::vector<RampColumn>{
      {{-1, 0, 0.5, 2}, {0.4F, 0.25F, 0.1F}, true}, {{-1, 1}, {0.25F}, false}});
}

TEST(Ramps, ExpandToARankCentredRampsAndAFlag) {
  const at::Tensor encoded =
      TwoNumbers()->Expand(TensorOf("[[2.5, 2.0], [0.0, 0.0]]").to(at::kFloat));
  EXPECT_THAT(Values(encoded), testing::Pointwise(testing::FloatNear(1e-6F),
                                                  std::vector<float>{0.25, 0.1F, 0, -0.1F, 0, 1,
                                                                     0.25, 0, 0, 0, 0, 1, 0, 0}));
}

TEST(Ramps, GiveAModelWhatTheirExpansionWould) {
  const RampInput numbers = {
      TwoNumbers(),
      TensorOf("[[0.0, 1.0], [1.0, 2.0], [1.3, 0.0], [2.0, 1.9], [3.99, 1.5], [4.0, 1.0]]")
          .to(at::kFloat)};
  // The last is not a DenseChain.
  for (const char* first : {"{layer: Linear, out_features: 5}", "{layer: Linear, out_features: 64}",
                            "{layer: Linear, out_features: 130}", "{layer: LayerNorm}"}) {
    for (const int64_t direct : {0, 3}) {
      SCOPED_TRACE(absl::StrCat(first, " after ", direct));
      const at::Tensor x = Random({6, 3}).narrow(1, 0, direct).contiguous();
      const auto run = [&](const at::Tensor& input, const RampInput& encoded) {
        Model model =
            ModelOf(absl::StrCat("[", first, ", {layer: ReLU}, {layer: Linear, out_features: 2}]"),
                    {{kBatch, direct + numbers.width()}});
        const auto wanted = direct > 0 ? InputGradient::kCompute : InputGradient::kSkip;
        Pass pass = Must(model.Forward({input}, Key(1), wanted, encoded));
        NamedTensors all = {{"output", pass.output().tensor}};
        const at::Tensor back = GoBack(std::move(pass), {Random({6, 2})}).tensor;
        if (direct > 0) all["input"] = back.narrow(1, 0, direct);
        all.merge(model.gradients());
        return all;
      };
      const NamedTensors got = run(x, numbers);
      const NamedTensors wanted =
          run(at::cat({x, numbers.ramps->Expand(numbers.positions)}, 1), {});
      ASSERT_EQ(got.size(), wanted.size());
      for (const auto& [name, want] : wanted)
        EXPECT_TRUE(got.at(name).allclose(want, 1e-4, 1e-5)) << name;
    }
  }
}

}  // namespace
}  // namespace cleave
