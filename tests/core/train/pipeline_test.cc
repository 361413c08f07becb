#include "core/train/pipeline.h"

#include <numeric>

#include "core/train/selection.h"
#include "core/train/timing.h"
#include "tests/support/checks.h"

namespace cleave {
namespace {

TEST(AutoPipeline, FillsTheLinkAndNoMore) {
  const struct {
    const char* name;
    LinkMeasure measure;
    int64_t depth;
  } cases[] = {
      {"loopback", {0.0002, 0.0001, 0.00005}, 1},
      {"a long link", {0.05, 0.0001, 0.0001}, 32},
      {"a long, narrow link", {0.055, 0.01, 0.001}, 8},
      {"a slow model", {0.05, 0.001, 0.3}, 1},
      {"a partner that claims to take for ever", {0.05, 0.001, INFINITY}, 1},
  };
  for (const auto& c : cases) EXPECT_EQ(DepthFor(c.measure), c.depth) << c.name;
}

TEST(Pipeline, LowersAPartnersRateToOneOverTheRootOfItsDepth) {
  const Optimizer adam = Must(ParseOptimizer(Yaml("{optimizer: Adam}"), ""));
  const Optimizer sgd = Must(ParseOptimizer(Json(), ""));
  const PipelineConfig pace = {.depth = 16};
  EXPECT_EQ(pace.LrScale(0, adam), 1);
  EXPECT_EQ(pace.LrScale(1, adam), 0.25);
  EXPECT_EQ(pace.LrScale(0, sgd), 0.25);
  EXPECT_EQ((PipelineConfig{16, 0.5}.LrScale(0, adam)), 0.5);
  EXPECT_EQ((PipelineConfig{1, 0.5}.LrScale(1, sgd)), 1);
}

TEST(NetworkAdvice, NamesTheSettingThatWouldHelp) {
  const WireFormat int4 = kWireFormats[4];
  EXPECT_THAT(NetworkAdvice(5, 4, 100, {}, 50), HasSubstr("train.pipeline: auto"));
  EXPECT_THAT(NetworkAdvice(5, 4, 100, {}, 1), Not(HasSubstr("pipeline")));
  EXPECT_THAT(NetworkAdvice(5, 4, 100, {.depth = 8}, 50), HasSubstr("train.wire: int8 or int4"));
  EXPECT_THAT(NetworkAdvice(5, 4, 100, {8, 1, int4}, 50), HasSubstr("Raise train.pipeline"));
  EXPECT_EQ(NetworkAdvice(5, 2, 100, {}, 50), "");
  EXPECT_EQ(NetworkAdvice(5, 4, 50'000, {}, 50), "") << "loopback";
}

TEST(SelectRows, FavoursHighLossesAndWeighsEveryRowAsOneOnAverage) {
  std::vector<float> losses(10);
  std::iota(losses.rbegin(), losses.rend(), 1);
  const struct {
    Selector selector;
    double lowest_chance;
  } cases[] = {{{40, 1, 0}, 0.1}, {{40, 2, 0}, 0.316}, {{40, 1, 0.5}, 0.5}};
  for (const auto& c : cases) {
    constexpr int kDraws = 20'000;
    std::vector<float> latest;
    std::vector<double> chosen(10);
    std::vector<double> weight(10);
    for (int draw = 0; draw < kDraws; ++draw) {
      const std::vector<float> weights = SelectRows(c.selector, losses, Key(draw), latest);
      for (size_t i = 0; i < weights.size(); ++i) {
        chosen[i] += weights[i] > 0 ? 1 : 0;
        weight[i] += weights[i] / kDraws;
      }
    }
    EXPECT_EQ(latest.size(), 40);
    EXPECT_EQ(chosen.front(), kDraws);
    EXPECT_NEAR(chosen.back() / kDraws, c.lowest_chance, 0.015);
    EXPECT_THAT(weight, testing::Each(testing::DoubleNear(1, 0.08)));
  }
}

TEST(SelectRows, RanksAgainstEarlierBatches) {
  std::vector<float> latest(100'000, 5);
  EXPECT_THAT(SelectRows({1 << 16, 1, 0}, std::vector<float>{1, 9}, Key(1), latest),
              ElementsAre(0, 1));
}

}  // namespace
}  // namespace cleave
