#include "core/metrics/quality.h"

#include "ATen/ops/tensor.h"

#include "tests/support/checks.h"

namespace cleave {
namespace {

using testing::DoubleNear;
using testing::Pair;

Metrics QualityOf(Task task, const std::vector<float>& scores, const std::vector<float>& labels) {
  return Quality(task, at::tensor(scores).view({std::ssize(labels), -1}), at::tensor(labels));
}

TEST(Quality, CountsTiedScoresAsHalfRight) {
  // Of the six pairs of a positive and a negative, four are in order and one is tied.
  EXPECT_THAT(QualityOf(Task::kBinary, {0.9, 0.6, 0.6, 0.3, 0.1}, {1, 1, 0, 1, 0}),
              ElementsAre(Pair("auc", 0.75), Pair("ks", 0.5), Pair("accuracy", 0.6)));
}

TEST(Quality, LeavesOutWhatIsUndefined) {
  EXPECT_THAT(QualityOf(Task::kBinary, {0.9, 0.2}, {1, 1}), ElementsAre(Pair("accuracy", 0.5)));
  EXPECT_THAT(QualityOf(Task::kRegression, {1, 3}, {2, 2}),
              ElementsAre(Pair("rmse", 1), Pair("mae", 1)));
}

TEST(Quality, JudgesClassesAndValues) {
  EXPECT_THAT(QualityOf(Task::kMulticlass, {0.1, 0.2, 0.7, 0.5, 0.3, 0.2}, {2, 1}),
              ElementsAre(Pair("accuracy", 0.5)));
  EXPECT_THAT(QualityOf(Task::kRegression, {1, 2, 3, 8}, {1, 2, 3, 4}),
              ElementsAre(Pair("rmse", 2), Pair("mae", 1), Pair("r2", DoubleNear(-2.2, 1e-12))));
}

}  // namespace
}  // namespace cleave
