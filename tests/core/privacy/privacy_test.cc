#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/privacy/accountant.h"
#include "core/privacy/randomised_response.h"
#include "core/tensor/tensor.h"
#include "core/train/leakage/cut_budget.h"
#include "core/train/leakage/samples.h"

namespace cleave {
namespace {

TEST(RandomisedClass, AtALowerEpsilonDependsOnTheTruthOnlyThroughTheAnswerAtAHigherOne) {
  // By the answer at 2 and then at 1, for rows of class 0.
  std::array<std::array<double, 3>, 3> counts = {};
  for (int64_t row = 0; row < 60'000; ++row) {
    ++counts[RandomisedClass(Key(row), 0, 3, 2)][RandomisedClass(Key(row), 0, 3, 1)];
  }
  const double kept = KeptShare(1, 3) / KeptShare(2, 3);
  for (size_t answer = 0; answer < 3; ++answer) {
    const double all = counts[answer][0] + counts[answer][1] + counts[answer][2];
    EXPECT_NEAR(all / 60'000, (answer == 0 ? M_E * M_E : 1) / (M_E * M_E + 2), 0.01);
    EXPECT_NEAR(counts[answer][answer] / all, kept + (1 - kept) / 3, 0.025);
  }
}

TEST(Charge, CountsTheRowThatLeavesMostOnceForEachModel) {
  Assignment assignment = {.train = {.epochs = 10}};
  assignment.block.protect = {.cut_clip = 1, .cut_noise = 4};
  v1::CutBudget budget;
  Charge(assignment, 0, {{0, 1}, {2}}, budget);
  EXPECT_EQ(budget.releases(), 11 + 1);
  Charge(assignment, 0, {{0, 1}, {2}}, budget);
  EXPECT_EQ(budget.releases(), 11 + 1);
  // The leader has three rows of one id.
  Charge(assignment, 1, {{0, 0, 1}, {}, {0}}, budget);
  EXPECT_EQ(budget.releases(), 11 + 21 + 1);
  EXPECT_DOUBLE_EQ(budget.epsilon(), EpsilonOf(33.0 / 4, 1e-5));
}

TEST(RowSample, IsBoundedAndKeepsEachOfItsRowsApart) {
  const RowSample sample(1'000'003, 1000);
  EXPECT_THAT(sample.size(), ::testing::AllOf(::testing::Gt(500), ::testing::Le(1000)));
  const at::Tensor last = sample.Positions().slice(0, -2);
  const at::Tensor positions =
      IndexTensor({1'000'002, last[1].item<int64_t>(), last[0].item<int64_t>()});
  NamedTensors tape;
  const at::Tensor sums = SampleTensor(tape, "sums", sample.size(), 2 * kWidestSample);
  const at::Tensor values = positions.to(at::kFloat).unsqueeze(1).repeat({1, 2 * kWidestSample});
  sample.Add(positions, values, 2, sums);
  EXPECT_TRUE(sums.select(1, 5).slice(0, -2).equal(last.mul(4).to(at::kFloat)));
  EXPECT_EQ(sums.count_nonzero().item<int64_t>(), 2 * kWidestSample);
}

}  // namespace
}  // namespace cleave
