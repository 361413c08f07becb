#include "core/nn/network.h"

#include "tests/support/models.h"

namespace cleave {
namespace {

absl::StatusOr<Network> Planned(const std::string& layers, const Shape& shape) {
  return Network::Plan(Yaml(layers), {shape}, "top");
}

TEST(Network, GivesShapesAndDtypesWithoutDataAndKeepsUnknownSizesUnknown) {
  const struct {
    const char* layers;
    Shape input;
    const char* want;
  } cases[] = {
      {"[{layer: Embedding, num_embeddings: 9, embedding_dim: 4}, {layer: LSTM, hidden_size: 3, "
       "bidirectional: true}]",
       {kBatch, kSteps},
       "([N, T, 6], ([2, N, 3], [2, N, 3]))"},
      {"[{layer: Conv2d, out_channels: 4, kernel_size: 3}, {layer: MaxPool2d, kernel_size: 2}]",
       {kBatch, 1, kUnknown, 8},
       "[N, 4, ?, 3]"},
      {"[{layer: AdaptiveAvgPool1d, output_size: 2}, {layer: Flatten}]",
       {kBatch, 3, kSteps},
       "[N, 6]"},
      {"[{layer: Unflatten, dim: 1, unflattened_size: [2, -1]}, {op: Astype, cast_type: int}]",
       {kBatch, kUnknown},
       "[N, 2, ?] int32"},
      {"[{op: Astype, cast_type: bool}, {op: Sum, dim: 1}]", {kBatch, 3}, "[N] int64"},
      {"[{op: Reshape, shape: [32, 2, -1]}, {op: Squeeze}]", {kBatch, 2}, "[N, 2]"},
  };
  for (const auto& c : cases)
    EXPECT_EQ(SpecText(Must(Planned(c.layers, c.input)).output()), c.want);
  EXPECT_THAT(
      Model::Create(Defined("[{layer: Linear, out_features: 2}]", {{kBatch, kUnknown}}), Key(1))
          .status(),
      IsInvalid("leaves open"));
}

TEST(Network, ReadsBothOfFatesFormsAsOurList) {
  Json ours = Json::array();
  nlohmann::json first = nlohmann::json::object();
  nlohmann::json second = nlohmann::json::object();
  for (int i = 0; i < 12; ++i) {
    ours.push_back({{"layer", "Linear"}, {"out_features", i + 1}});
    first[absl::StrCat(i, "-", i)] = {
        {"layer", "Linear"}, {"out_features", i + 1}, {"bias", true},
        {"device", nullptr}, {"dtype", nullptr},      {"initializer", nlohmann::json::object()}};
    second[absl::StrCat(i)] = {{"module_name", "torch.nn"},
                               {"item_name", "Linear"},
                               {"kwargs", {{"out_features", i + 1}}}};
  }
  // Their keys are sorted as text, with 10 before 2.
  const nlohmann::json sequence = {{"module_name", "fate.components.components.nn.torch.base"},
                                   {"item_name", "load_seq"},
                                   {"kwargs", {{"seq_conf", second}}}};
  const NamedTensors want = ModelOf(ours.dump(), {{kBatch, 3}}).Weights();
  EXPECT_TRUE(Equal(ModelOf(first.dump(), {{kBatch, 3}}).Weights(), want));
  EXPECT_TRUE(Equal(ModelOf(sequence.dump(), {{kBatch, 3}}).Weights(), want));
  EXPECT_EQ(SpecText(Must(Planned("{9-a: {layer: Linear, out_features: 2}, b: {0-0: {layer: "
                                  "Linear, out_features: 5}}}",
                                  {kBatch, 3}))
                         .output()),
            "[N, 5]");

  ModelDefinition definition = Defined("[]", {{kBatch, 1}});
  definition.optimizer = Yaml("{module_name: torch.optim, item_name: Adam, kwargs: {lr: 0.5}}");
  definition.loss = Yaml(
      "{module_name: torch.nn, item_name: BCELoss, kwargs: {weight: null, size_average: null, "
      "reduce: null}}");
  const Model model = Must(Model::Create(definition, Key(1)));
  EXPECT_EQ(model.updater().learning_rate(), 0.5);
  EXPECT_EQ(model.loss().value().name, "BCELoss");
}

TEST(Network, SaysWhereADictIsWrongAndHowToFixIt) {
  const Shape table = {kBatch, 6};
  const Shape image = {kBatch, 2, 4, 4};
  const Shape sequences = {kBatch, kSteps, 6};
  const struct {
    const char* layers;
    Shape input;
    const char* want;
  } cases[] = {
      {"{0-0: {layer: CustModel, module_name: net}}", table,
       "top.0-0: CustModel would import Python code"},
      {"[{module_name: my.net, item_name: Linear, kwargs: {}}]", table, "the module \"my.net\""},
      {"[[{layer: ReLU}, {op: Selct}]]", table,
       R"(top[0][1].op: unknown op "Selct". Did you mean "Select"?)"},
      {"[{layer: Conv2d, out_channels: 2, kernel_size: 3}]", table,
       "takes [N, C, H, W], but what comes before it gives [N, 6]"},
      {"[{layer: Conv2d, out_channels: 2, kernel_size: 5}]", image,
       "at least 5 values along axis 2"},
      {"[{layer: Conv2d, out_channels: 3, kernel_size: 1, groups: 2}]", image,
       "top[0].groups: 2 does not divide the 3"},
      {"[{layer: MaxPool2d, kernel_size: [2, 2, 2]}]", image, "a list of 2"},
      {"[{layer: MaxPool2d, kernel_size: 2, padding: 2}]", image, "at most half"},
      {"[{layer: MaxPool2d, kernel_size: 2, padding: 1, dilation: 5}]", image, "at least 5 values"},
      {"{module_name: my.net, item_name: load_seq, kwargs: {seq_conf: {}}}", table,
       "the module \"my.net\""},
      {"[{layer: ReflectionPad2d, padding: 4}]", image, "at least 5"},
      {"[{layer: ZeroPad2d, padding: 100000}]", image, "values a row"},
      {"[{layer: LSTM, hidden_size: 2}, {layer: ReLU}]", sequences,
       "top[1]: ReLU takes one tensor"},
      {"[{layer: GRU, hidden_size: 2, batch_first: false}]", sequences,
       "rows would depend on each other"},
      {"[{layer: Conv1d, out_channels: 2, kernel_size: 1}]", sequences, "number of steps"},
      {"[{layer: MultiheadAttention, num_heads: 4}]", sequences,
       "4 does not divide the 6 features"},
      {"[{layer: Flatten}]", sequences, "Reduce them first"},
      {"[{op: Flatten, start_dim: 0}]", table, "batch axis"},
      {"[{op: Reshape, shape: [-1, 4]}]", table, "[4] cannot be made of [6] values"},
      {"[{op: Sum, dim: 0}]", table, "batch axis"},
      {"[{op: Index, index: 0}]", table, "is the batch"},
      {"[{op: Select, dim: 1, index: 6}]", table, "at least 7"},
      {"[{op: SelectRange, dim: 1, start: 1, end: 3}]", table, "use Narrow"},
      {"[{layer: Residual, layers: [{layer: Linear, out_features: 2}]}]", table,
       "sum cannot join [N, 2] and [N, 6]"},
      {"[{layer: Parallel, branches: {a: [], b: [{layer: Tanhh}]}}]", table,
       "top[0].branches.b[0].layer"},
      {"[{layer: Linear, out_features: 2, dtype: float64}]", table, "train.precision"},
      {"[{layer: Linear, out_features: 2, initializer: {bias: {init_func: eye}}}]", table,
       "eye cannot fill a bias of shape [2]"},
      {"[]", {6}, "needs one batch axis"},
  };
  for (const auto& c : cases) EXPECT_THAT(Planned(c.layers, c.input).status(), IsInvalid(c.want));
}

}  // namespace
}  // namespace cleave
