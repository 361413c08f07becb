#include "core/nn/losses/loss.h"

#include "core/nn/task.h"
#include "tests/support/models.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> LossOf(const std::string& dict, const at::Tensor& output,
                                  const char* labels) {
  return Must(ParseLoss(Yaml("{loss_fn: " + dict + "}"), "loss")).Total(output, TensorOf(labels));
}

TEST(Loss, ConvertsLabelsToWhatItComparesWith) {
  const struct {
    const char* dict;
    int64_t width;
    const char* labels;
    const char* converted;
  } cases[] = {
      {"MSELoss", 1, "[1, 3]", "[[1.0], [3.0]]"},
      {"BCEWithLogitsLoss", 1, "[true, false]", "[[1.0], [0.0]]"},
      {"BCEWithLogitsLoss", 3, "[2, 0]", "[[0, 0, 1], [1, 0, 0]]"},
      {"CrossEntropyLoss", 3, "[[2.0], [0.0]]", "[2, 0]"},
      {"SoftMarginLoss", 1, "[1, 0]", "[[1], [-1]]"},
      {"HingeEmbeddingLoss", 2, "[1, 0]", "[[-1, 1], [1, -1]]"},
      {"KLDivLoss", 2, "[1, 0]", "[[0, 1], [1, 0]]"},
      {"KLDivLoss, log_target: true", 2, "[1, 0]", "[[-1000, 0], [0, -1000]]"},
      {"MultiLabelMarginLoss", 3, "[2, 0]", "[[2, -1, -1], [0, -1, -1]]"},
  };
  for (const auto& c : cases) {
    const at::Tensor output = Random({2, c.width});
    EXPECT_EQ(Values(Must(LossOf(c.dict, output, c.labels))),
              Values(Must(LossOf(c.dict, output, c.converted))))
        << c.dict;
  }
}

TEST(Loss, NeverBroadcastsOrRoundsALabel) {
  const at::Tensor output = Random({2, 3});
  EXPECT_THAT(LossOf("MSELoss", output, "[1, 2]").status(), IsInvalid("shape [2] do not suit"));
  EXPECT_THAT(LossOf("CrossEntropyLoss", output, "[1]").status(), IsInvalid("do not suit"));
  EXPECT_THAT(LossOf("CrossEntropyLoss", output, "[1, 3]").status(), IsInvalid("from 0 to 2"));
  EXPECT_THAT(LossOf("NLLLoss", output, "[1, 0.5]").status(), IsInvalid("class index"));
  EXPECT_THAT(LossOf("NLLLoss, weight: [1, 2]", output, "[1, 0]").status(), IsInvalid("2 weights"));
  EXPECT_THAT(LossOf("BCEWithLogitsLoss", Random({2, 1}), "[1, 2]").status(),
              IsInvalid("from 0 to 1"));
}

TEST(Scores, AreProbabilitiesHoweverTheTopEnds) {
  const struct {
    Task task;
    const char* top;
    const char* loss;
    const char* input;
    std::vector<float> want;
  } cases[] = {
      {Task::kBinary, "[]", "BCEWithLogitsLoss", "[[1.0986123]]", {0.75}},
      {Task::kBinary, "[[{layer: Sigmoid}], {op: Squeeze}]", "BCELoss", "[[1.0986123]]", {0.75}},
      {Task::kBinary, "[{layer: Softmax}]", "CrossEntropyLoss", "[[0, 1.0986123]]", {0.75}},
      {Task::kBinary,
       "[{layer: Softmax}, {op: Select, dim: 1, idx: 1}]",
       "BCELoss",
       "[[0, 1.0986123]]",
       {0.75}},
      {Task::kBinary, "[{layer: Sigmoid}, {op: Sum, dim: 1}]", "MSELoss", "[[1.0986123]]", {0.75}},
      {Task::kBinary,
       "[{layer: Sigmoid}, {op: Astype, cast_type: float64}]",
       "BCELoss",
       "[[1.0986123]]",
       {0.75}},
      {Task::kBinary,
       "{layer: Parallel, merge: mean, branches: [[{layer: Sigmoid}], [{layer: ReLU}, {layer: "
       "Sigmoid}]]}",
       "BCELoss",
       "[[-1.0986123]]",
       {0.375}},
      {Task::kBinary, "[]", "HingeEmbeddingLoss", "[[-0.5986123]]", {0.75}},
      {Task::kMulticlass, "[{layer: LogSoftmax}]", "NLLLoss", "[[0, 1.0986123]]", {0.25, 0.75}},
      {Task::kMulticlass, "[{layer: Sigmoid}]", "CrossEntropyLoss", "[[0, 1.0986123]]", {0.4, 0.6}},
      {Task::kRegression, "[]", "PoissonNLLLoss", "[[1.0986123]]", {3}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(absl::StrCat(c.top, " ", c.loss));
    const at::Tensor x = TensorOf(c.input);
    const Model top = ModelOf(c.top, {{kBatch, x.size(1)}}, c.loss);
    EXPECT_THAT(CheckFit(c.task, top.network(), top.loss().value(), 2), IsOk());
    EXPECT_THAT(Values(Scores(c.task, top, Must(top.Predict({x})).tensor)),
                testing::Pointwise(testing::FloatNear(1e-6), c.want));
  }
}

}  // namespace
}  // namespace cleave
