#include "core/job/job.h"

#include "absl/strings/str_replace.h"

#include "core/job/assignment.h"
#include "tests/support/tables.h"

namespace cleave {
namespace {

constexpr std::string_view kJobText = R"(
name: credit
task: binary
parties:
  - name: bank
    dataset: loans
    label: Status
    positive: bad
    bottom: [{layer: Linear, out_features: 16}, {layer: ReLU}]
  - name: bureau
    dataset: histories
    bottom: [{layer: Linear, out_features: 8}]
top: [{layer: Linear, out_features: 1}]
optimizer: {optimizer: Adam}
train: {epochs: 3}
)";

absl::StatusOr<Job> JobWith(std::string_view from, std::string_view to) {
  EXPECT_THAT(std::string(kJobText), HasSubstr(std::string(from)));
  return ParseJob(Yaml(absl::StrReplaceAll(kJobText, {{from, to}})));
}

TEST(ParseJob, FillsInTheDefaults) {
  const Job job = Must(JobWith("optimizer: {optimizer: Adam}", ""));
  EXPECT_EQ(job.merge, MergeKind::kConcat);
  EXPECT_EQ(job.loss.name, "BCEWithLogitsLoss");
  EXPECT_EQ(job.parties[1].optimizer.dict.dump(), R"({"optimizer":"SGD","lr":0.01})");
  EXPECT_EQ(job.train.batch_size, 256);
  EXPECT_EQ(job.train.validation, 0.2);
  EXPECT_EQ(Must(JobWith("out_features: 1}", "out_features: 1}, {layer: Sigmoid}")).loss.name,
            "BCELoss");
}

TEST(ParseJob, GivesThePlaceAndTheFix) {
  const struct {
    const char* from;
    const char* to;
    const char* want;
  } cases[] = {
      {"train:", "trian:", R"(trian: unknown key "trian". Did you mean "train"?)"},
      {"epochs", "epoch", R"(train.epoch: unknown key "epoch". Did you mean "epochs"?)"},
      {"ReLU", "Relu", R"(parties[0].bottom[1].layer: unknown layer "Relu". Did you mean "ReLU"?)"},
      {"layer: ReLU", "type: ReLU",
       R"(parties[0].bottom[1]: unknown key "type". Did you mean "layer"?)"},
      {"{layer: ReLU}", "ReLU", "parties[0].bottom[1]: expected keys with values"},
      {"out_features: 8", "out_feature: 8", R"(parties[1].bottom[0].out_feature: unknown key)"},
      {"out_features: 8", "out_features: 0", "expected a whole number from 1"},
      {"out_features: 8", "out_features: 2.5", "but found 2.5"},
      {"{layer: ReLU}", "{layer: Linear, in_features: 32, out_features: 4}",
       "parties[0].bottom[1]: Linear has in_features 32, but what comes before it gives 16. Leave"},
      {"{layer: ReLU}", "{layer: Linear, out_features: 100000000}", "more than the limit"},
      {"{layer: ReLU}", "{layer: Softmax, dim: 0}", "batch axis"},
      {"out_features: 1}", "in_features: 16, out_features: 1}",
       "top[0]: Linear has in_features 16"},
      {"out_features: 1}", "out_features: 2}",
       "top: it gives 2 values a row, but BCEWithLogitsLoss needs 1"},
      {"out_features: 1}", "out_features: 1}, {layer: Sigmoid}, {layer: Dropout}",
       "Move the dropout before it"},
      {"out_features: 1}", "out_features: 1}, {layer: LogSigmoid}",
       "top[1]: no loss takes the logarithm"},
      {"out_features: 1}", "out_features: 1}, {layer: Softmax}", "the same for every row"},
      {"name: credit", "component_parameters: {}", "cleave import"},
      {"train:", "merge: {kind: sum}\ntrain:", "merge: sum needs activations of one width"},
      {"train:", "loss: {loss_fn: MSELoss}\ntrain:", "loss: MSELoss does not fit a binary task"},
      {"train:", "loss: {loss_fn: BCELoss}\ntrain:", "ends in Sigmoid"},
      {"optimizer: Adam", "optimizer: adam", R"(Did you mean "Adam"?)"},
      {"optimizer: Adam", "optimizer: Adam, betas: [1, 0.9]", "optimizer.betas"},
      {"optimizer: Adam", "optimizer: Adam, lr: -1",
       "optimizer.lr: expected a number of at least 0"},
      {"task: binary", "", R"("task" is missing. Add task: one of binary, multiclass, regression)"},
      {"task: binary", "task: regression", "parties[0].positive: only a binary task"},
      {"label: Status\n    positive: bad", "", "parties: none has a label"},
      {"dataset: histories", "dataset: histories\n    label: y",
       "parties[1].label: bank has a label"},
      {"name: bureau", "name: bank", "parties[1].name: bank is listed twice"},
      {"dataset: histories", "dataset: ../histories.csv", "never a path"},
      {"bottom: [{layer: Linear, out_features: 8}]", "", "parties[1]: bureau has no bottom model"},
      {"epochs: 3", "batch_size: 0", "train.batch_size"},
      {"epochs: 3", "validation: 20", "train.validation: expected a number from 0 to 1"},
      {"epochs: 3", "precision: half", "train.precision"},
      {"dataset: histories", "dataset: histories\n    shape: [2, -1]", "Only the first may be -1"},
      {"dataset: histories", "dataset: histories\n    shape: [2, 3]",
       "parties[1].bottom: it must give one tensor of [N, width], but gives [N, 2, 8]. Add {layer: "
       "Flatten}"},
      {"dataset: histories", "dataset: histories\n    shape: [-1, 3]", "for the last step"},
      {"dataset: histories", "dataset: histories\n    weights: /w.safetensors", "never a path"},
      {"train:", "merge: {kind: interactive}\ntrain:", R"(merge: "out_dim" is missing)"},
      {"train:", "merge: {kind: sum, out_dim: 4}\ntrain:", "merge.out_dim: unknown key"},
      {"train:", "loss: {loss_fn: BCEWithLogitsLoss, weight: [1, 3]}\ntrain:", "one pos_weight"},
      {"train:", "loss: {loss_fn: CustLoss}\ntrain:", "loads no code"},
      {"optimizer: Adam", "optimizer: Adam, schedule: {scheduler: StepLr}",
       R"(optimizer.schedule.scheduler: unknown scheduler "StepLr")"},
      {"epochs: 3", "folds: 1", "train.folds: cross-validation needs at least 2"},
      {"epochs: 3", "folds: 5, split_by: day", "rows later than those they judge"},
      {"epochs: 3", "early_stopping: rmse", "train.early_stopping.metric"},
      {"epochs: 3", "early_stopping: auc, validation: 0", "it needs rows that are held out"},
      {"epochs: 3", "compare: true, validation: 0", "train.compare"},
      {"name: credit", "threshold: 2", "threshold: expected a number from 0 to 1"},
      {"dataset: histories", "dataset: histories\n    validation_dataset: v",
       "the leader has none"},
      {"dataset: histories", "dataset: histories\n    sample_weight: w", "beside the label"},
      {"dataset: histories", "dataset: histories\n    types: {Job: txt}",
       R"(Did you mean "text"?)"},
      {"epochs: 3", "pipeline: 0", "train.pipeline: expected auto, or a number"},
      {"epochs: 3", "pipeline: deep", "train.pipeline: expected auto, or a number"},
      {"epochs: 3", "wire: int2", "train.wire"},
      {"epochs: 3", "partner_lr_scale: 0.5", "it is for a pipeline above 1"},
      {"epochs: 3", "selector_param: {method: absolute}", "train.selector_param.method"},
      {"epochs: 3", "selector_param: {min_prob: 2}", "train.selector_param.min_prob"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(JobWith(c.from, c.to).status(), StatusIs(kInvalidArgument, HasSubstr(c.want)));
  }
}

TEST(Assignment, HoldsThePartnersOwnBlockAndNothingOfTheLeaders) {
  const std::string text = EncodeAssignment(AssignmentOf(
      Must(JobWith("dataset: histories",
                   "dataset: histories\n    columns: [007]\n    optimizer: {optimizer: SGD}")),
      1));
  for (const char* hidden : {"Status", "bad", "loans", "bank", "\"top\"", "Adam"}) {
    EXPECT_THAT(text, Not(HasSubstr(hidden)));
  }
  const Assignment assignment = Must(DecodeAssignment(text));
  EXPECT_EQ(assignment.block.place, "parties[1]");
  EXPECT_THAT(assignment.block.columns, ElementsAre("007"));
  EXPECT_EQ(assignment.train.epochs, 3);
}

TEST(BindLeader, NeverMakesAFeatureOfTheIdOrTheLabel) {
  const DatasetReader dataset = ReaderOf("a,id,Status,b,c\n1,x,bad,2,3\n1,y,good,2,3\n1,z,,2,-3\n");
  const auto bind = [&](const std::string& line) {
    return BindLeader(Must(JobWith("positive: bad", "positive: bad\n    " + line)), dataset);
  };
  EXPECT_THAT(Must(bind("")).FeatureNames(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(Must(bind("")).usable(), ElementsAre(0, 1));
  EXPECT_THAT(Must(bind("exclude: [b, id]")).FeatureNames(), ElementsAre("a", "c"));
  EXPECT_THAT(Must(bind("columns: [c, a]")).FeatureNames(), ElementsAre("c", "a"));
  EXPECT_THAT(Must(bind("columns: [a..b]")).FeatureNames(), ElementsAre("a", "b"));
  EXPECT_THAT(Must(bind("sample_weight: c")).FeatureNames(), ElementsAre("a", "b"));
  for (const auto& [line, want] :
       {std::pair("columns: [status]", "is the label"), std::pair("columns: [id]", "id column"),
        std::pair("columns: [a, a]", "listed twice"),
        std::pair("exclude: [bb]", "parties[0].exclude[0]"),
        std::pair("types: {bb: text}", "parties[0].types"),
        std::pair("class_weight: {bda: 2}", "no class \"bda\""),
        std::pair("exclude: [a, b, c]", "needs no bottom")}) {
    EXPECT_THAT(bind(line).status(), StatusIs(kInvalidArgument, HasSubstr(want)));
  }
}

}  // namespace
}  // namespace cleave
