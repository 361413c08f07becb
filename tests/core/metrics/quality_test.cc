// tests/oracle/test_metrics.py compares every metric with scikit-learn's.
#include "core/metrics/quality.h"

#include <cmath>

#include "ATen/ops/arange.h"
#include "ATen/ops/tensor.h"

#include "core/metrics/deciles.h"
#include "core/metrics/gain.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

using testing::DoubleNear;
using testing::IsSupersetOf;
using testing::Pair;

Metrics QualityOf(Task task, const std::vector<float>& scores, const std::vector<double>& labels) {
  return Quality(task, at::tensor(scores).view({std::ssize(labels), -1}), at::tensor(labels));
}

// 0, 1/rows, 2/rows...
at::Tensor EvenScores(int64_t rows) { return at::arange(rows, at::kFloat).div(rows).view({-1, 1}); }

TEST(Quality, CountsTiedScoresAsHalfRight) {
  // Of the six pairs of a positive and a negative, four are in order and one is tied.
  EXPECT_THAT(QualityOf(Task::kBinary, {0.9, 0.6, 0.6, 0.3, 0.1}, {1, 1, 0, 1, 0}),
              IsSupersetOf({Pair("auc", 0.75), Pair("ks", 0.5), Pair("accuracy", 0.6)}));
}

TEST(Quality, LeavesOutWhatIsUndefined) {
  EXPECT_THAT(QualityOf(Task::kBinary, {0.9, 0.2}, {1, 1}),
              testing::AllOf(testing::Contains(Pair("accuracy", 0.5)),
                             Not(testing::Contains(testing::Key(testing::AnyOf("auc", "ks"))))));
  EXPECT_THAT(QualityOf(Task::kRegression, {1, 3}, {2, 2}),
              ElementsAre(Pair("rmse", 1), Pair("mae", 1)));
}

TEST(Quality, JudgesClassesAndValues) {
  EXPECT_THAT(QualityOf(Task::kMulticlass, {0.1, 0.2, 0.7, 0.5, 0.3, 0.2}, {2, 1}),
              testing::Contains(Pair("accuracy", 0.5)));
  EXPECT_THAT(QualityOf(Task::kRegression, {1, 2, 3, 8}, {1, 2, 3, 4}),
              ElementsAre(Pair("rmse", 2), Pair("mae", 1), Pair("r2", DoubleNear(-2.2, 1e-12))));
}

TEST(Deciles, KeepTiedRowsTogether) {
  const at::Tensor scores = EvenScores(100).clamp_min(0.25);
  const std::vector<Decile> deciles = Deciles(scores, scores.ge(0.85).view(-1).to(at::kDouble));
  EXPECT_EQ(deciles.front().rows, 10);
  EXPECT_EQ(deciles.front().mean_outcome, 1);
  EXPECT_EQ(deciles.at(1).mean_outcome, 0.5);
  EXPECT_EQ(deciles.back().lowest, 0.25);
  EXPECT_GE(deciles.back().rows, 26);
}

TEST(ScoreBins, GiveThePopulationStabilityIndex) {
  const ScoreBins bins = ScoreBins::Of(EvenScores(100));
  EXPECT_NEAR(bins.Drift(EvenScores(100)), 0, 1e-12);
  // Five bins go from 10% to 20%, and five to the floor of 0.01%.
  EXPECT_NEAR(bins.Drift(EvenScores(100).div(2)),
              5 * 0.1 * std::log(2) + 5 * 0.0999 * std::log(1000), 1e-9);
}

TEST(BootstrapGain, HasTheIntervalOfTheMeanAndResamplesGroupsWhole) {
  // The first model is right on all of 400 rows, and the second on the first half.
  const at::Tensor labels = at::arange(400, at::kDouble).lt(200).to(at::kDouble);
  const auto picks = [](const at::Tensor& classes) {
    return at::arange(3).view({1, 3}).eq(classes.view({-1, 1})).to(at::kFloat);
  };
  const auto gain = [&](int64_t group_size) {
    std::vector<int64_t> groups(400);
    for (int64_t i = 0; i < 400; ++i) groups[i] = i / group_size;
    return BootstrapGain(Task::kMulticlass, picks(labels), picks(labels.ge(0)), labels, groups,
                         Key(1))
        .value();
  };
  EXPECT_EQ(gain(1).gain, 0.5);
  // 1.96 standard errors of a share of one half, among 400 rows and among 100 groups.
  EXPECT_NEAR(gain(1).low, 0.5 - 0.049, 0.007);
  EXPECT_NEAR(gain(1).high, 0.5 + 0.049, 0.007);
  EXPECT_NEAR(gain(4).low, 0.5 - 0.098, 0.014);
}

}  // namespace
}  // namespace cleave
