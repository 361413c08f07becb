#include "ATen/ops/cat.h"

#include "tests/support/models.h"

namespace cleave {
namespace {

TEST(Padding, NeverChangesAResultEvenWithDropoutAndBatchStatistics) {
  const char* const layers = R"([
      {layer: Dropout}, {layer: LSTM, hidden_size: 2, num_layers: 2, dropout: 0.5, bidirectional: true},
      {op: Index, index: 0}, {layer: TransformerEncoderLayer, nhead: 2, dim_feedforward: 3},
      {op: Transpose, dim0: 1, dim1: 2}, {layer: BatchNorm1d},
      {layer: Conv1d, out_channels: 1, kernel_size: 2}, {op: Mean, dim: 2}])";
  const at::Tensor lengths = TensorOf("[2, 4, 3]");
  const at::Tensor x = Random({3, 4, 2});
  const at::Tensor longer = at::cat({x, Random({3, 5, 2}, 1)}, 1);
  longer[0].narrow(0, 2, 7).fill_(std::nan(""));
  std::vector<NamedTensors> weights;
  for (const at::Tensor& input : {x, longer}) {
    Model model = ModelOf(layers, {{kBatch, kSteps, 2}}, "MSELoss");
    for (const int64_t step : {1, 2})
      Must(model.TrainStep({input, lengths}, Random({3}), Key(step)));
    weights.push_back(model.Weights());
  }
  EXPECT_TRUE(Equal(weights[0], weights[1]));
}

TEST(Padding, IsNoPartOfBatchNormsStatistics) {
  Model model = ModelOf("[{layer: BatchNorm1d, momentum: 1}]", {{kBatch, 1, kSteps}});
  const Value y =
      Must(model.Forward({TensorOf("[[[1, 99]], [[2, 6]]]"), TensorOf("[1, 2]")}, Key(1))).output();
  EXPECT_THAT(Values(model.Weights().at("0.running_mean")), ElementsAre(3));
  EXPECT_THAT(Values(model.Weights().at("0.running_var")), ElementsAre(7));
  EXPECT_EQ(Values(y)[1], 0);
}

TEST(Padding, NeedsLengthsThatFit) {
  const Model model =
      ModelOf("[{layer: Conv1d, out_channels: 1, kernel_size: 2}]", {{kBatch, 1, kSteps}});
  const at::Tensor x = Random({2, 1, 3});
  EXPECT_THAT(Values(Must(model.Predict({x, TensorOf("[3, 2]")})).lengths), ElementsAre(2, 1));
  EXPECT_THAT(Values(Must(model.Predict({x})).lengths), ElementsAre(2, 2));
  EXPECT_THAT(model.Predict({x, TensorOf("[3, 1]")}).status(),
              IsInvalid("layers[0]: Conv1d needs sequences of at least 2"));
  for (const char* lengths : {"[3, 0]", "[3, 4]", "[3]", "[3, 2.5]"}) {
    EXPECT_THAT(model.Predict({x, TensorOf(lengths)}).status(), IsInvalid("expected 2 lengths"));
  }
  EXPECT_THAT(ModelOf("[]", {{kBatch, 1, 3}}).Predict({x, TensorOf("[3, 2]")}).status(),
              IsInvalid("no kSteps axis"));
}

}  // namespace
}  // namespace cleave
