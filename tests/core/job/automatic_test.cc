#include "core/job/automatic.h"

#include "tests/support/checks.h"

namespace cleave {
namespace {

absl::StatusOr<Job> AutomaticJob(std::string_view keys, std::string_view bank = "",
                                 std::string_view bureau = "") {
  return ParseJob(
      Yaml(absl::StrCat("{task: binary, parties: [{name: bank, dataset: d, label: y, ", bank,
                        "}, {name: bureau, dataset: d, ", bureau, "}], ", keys, "}")));
}

constexpr char kWrittenTop[] = "top: [{layer: Linear, out_features: 1}]";
constexpr char kWrittenBottom[] = "bottom: [{layer: Linear, out_features: 4}]";

TEST(AutomaticParts, LeaveAWrittenJobAsItWas) {
  const Job job = Must(AutomaticJob(kWrittenTop, "", kWrittenBottom));
  EXPECT_TRUE(job.parties[0].bottom.is_null());
  EXPECT_EQ(job.parties[1].form.mode, Preprocess::kAuto);
  EXPECT_EQ(job.parties[1].optimizer.dict["optimizer"], "SGD");
  EXPECT_EQ(job.train.epochs, 10);
  EXPECT_FALSE(job.train.average || job.judging.early_stopping);
}

TEST(AutomaticParts, MixWithWrittenNetworks) {
  const Job mixed = Must(AutomaticJob(kWrittenTop, "bottom: auto", kWrittenBottom));
  EXPECT_EQ(mixed.parties[0].form.mode, Preprocess::kQuantile);
  EXPECT_EQ(mixed.parties[1].form.mode, Preprocess::kAuto);
  EXPECT_EQ(mixed.top.size(), 1);
  EXPECT_TRUE(Must(AutomaticJob("", "", kWrittenBottom)).parties[0].automatic);
  EXPECT_TRUE(Must(AutomaticJob(kWrittenTop)).parties[1].automatic);
  EXPECT_TRUE(Must(AutomaticJob("top: auto", "bottom: none")).parties[0].bottom.is_null());
  EXPECT_THAT(AutomaticJob("", "", "bottom: none").status(),
              IsInvalid("bureau has no bottom model"));
  EXPECT_THAT(AutomaticJob("", "", "shape: [-1, 2]").status(), IsInvalid("takes no sequences"));
}

TEST(AutomaticParts, GiveWayToEachKeyThatIsGiven) {
  const Job job = Must(AutomaticJob("optimizer: {lr: 0.1}, train: {epochs: 3, early_stopping: auc}",
                                    "", "preprocess: auto"));
  EXPECT_EQ(job.parties[1].optimizer.lr, 0.1);
  EXPECT_GT(job.parties[1].optimizer.shrinkage, 0);
  EXPECT_EQ(job.parties[1].form.mode, Preprocess::kAuto);
  EXPECT_EQ(job.train.epochs, 3);
  EXPECT_EQ(job.train.batch_size, TrainSettings::kAutomaticBatch);
  EXPECT_EQ(job.judging.early_stopping.value().metric, "auc");
  EXPECT_EQ(Must(AutomaticJob("optimizer: {optimizer: SGD}")).parties[0].optimizer.shrinkage, 0);
  for (const char* train : {"train: {validation: 0}", "train: {early_stopping: false}"}) {
    EXPECT_FALSE(Must(AutomaticJob(train)).judging.early_stopping) << train;
  }
}

TEST(AutomaticParts, CalibrateUnderWeightsAndShrinkLessUnderNoise) {
  EXPECT_FALSE(Must(AutomaticJob("")).judging.calibrate);
  EXPECT_TRUE(Must(AutomaticJob("", "class_weight: balanced")).judging.calibrate);
  const Job noisy = Must(AutomaticJob("", "protect: {gradient_noise: 8}"));
  EXPECT_EQ(noisy.parties[1].optimizer.shrinkage, noisy.parties[0].optimizer.shrinkage / 8);
}

TEST(AutomaticParts, LeaveMistakesToBeReported) {
  for (const char* keys : {"train: 3", "train: {early_stopping: [1]}", "optimizer: fast",
                           "merge: sum", "top: automatic"}) {
    EXPECT_THAT(AutomaticJob(keys).status(), StatusIs(kInvalidArgument)) << keys;
  }
}

}  // namespace
}  // namespace cleave
