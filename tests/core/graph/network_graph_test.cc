#include "core/graph/network_graph.h"

#include "absl/strings/str_split.h"

#include "core/graph/render.h"
#include "tests/support/gate.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

// The bold first line of every box and node, in the order in which they were added.
std::vector<std::string> Headings(const std::string& layers, const GraphOptions& options) {
  RegisterGate();
  const std::string dot = Must(ModelDot(ModelOf(layers, {{kBatch, 4}}).definition(), options));
  EXPECT_THAT(Must(Render(dot, "svg")), HasSubstr("</svg>"));
  std::vector<std::string> headings;
  for (const std::string_view piece : absl::StrSplit(dot, "<B>")) {
    if (const size_t end = piece.find("</B>"); end != std::string_view::npos)
      headings.emplace_back(piece.substr(0, end));
  }
  return {headings.begin() + 1, headings.end() - 1};
}

TEST(ModelDot, OpensNestedNetworksAsFarAsItIsAsked) {
  const char* const layers = "[{layer: Residual, layers: [[{layer: Tanh}]]}, {layer: ReLU}]";
  EXPECT_THAT(Headings(layers, {.depth = 0}), ElementsAre("Sequential"));
  EXPECT_THAT(Headings(layers, {.depth = 1}), ElementsAre("Residual", "ReLU"));
  EXPECT_THAT(Headings(layers, {.depth = 2}), ElementsAre("Sequential", "sum", "ReLU"));
  EXPECT_THAT(Headings(layers, {}), ElementsAre("Tanh", "sum", "ReLU"));
  EXPECT_THAT(Headings(layers, {.expand_nested = true}),
              ElementsAre("Residual", "layers", "Sequential", "Tanh", "sum", "ReLU"));
  EXPECT_THAT(Headings(layers, {.depth = 1, .show_tensors = true}),
              ElementsAre("Residual", "tensor", "ReLU", "tensor"));
}

TEST(ModelDot, RollsOnlyBlocksThatAreAlike) {
  const char* const layers = R"([{layer: Linear, out_features: 8}, &act {layer: ReLU},
      &same {layer: Linear, out_features: 8}, *act, *same, *act, *same, {layer: Tanh}])";
  EXPECT_THAT(Headings(layers, {.roll = true}),
              ElementsAre("Linear", "× 3", "ReLU", "Linear", "Tanh"));
  EXPECT_THAT(Headings(layers, {}), testing::SizeIs(8));
}

TEST(ModelDot, ShowsAWrappedModulesPartsAndTheFunctionsOfEachMode) {
  const char* const layers = "[{layer: Gate, width: 3, p: 0.5}]";
  EXPECT_THAT(Headings(layers, {.depth = 1}), ElementsAre("Gate"));
  EXPECT_THAT(Headings(layers, {}), ElementsAre("Gate", "Linear", "Linear"));
  EXPECT_THAT(Headings(layers, {.show_functions = true}),
              testing::UnorderedElementsAre("Gate", "addmm", "addmm", "sigmoid", "mul", "dropout"));
  EXPECT_THAT(Headings(layers, {.show_functions = true, .mode = Mode::kEval}),
              Not(testing::Contains("dropout")));
  EXPECT_THAT(Must(ModelDot(Defined(layers, {{kBatch, 4}}))),
              testing::AllOf(HasSubstr("gate: 15 parameters"), HasSubstr("[N, 3")));
  EXPECT_THAT(Must(ModelDot(Defined(layers, {{kBatch, 4}}), {.show_shapes = false})),
              Not(HasSubstr("[N")));
}

}  // namespace
}  // namespace cleave
