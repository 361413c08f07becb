#include "core/random/distributions.h"

#include <cmath>
#include <functional>
#include <numbers>

#include "ATen/CPUGeneratorImpl.h"
#include "ATen/ops/arange.h"
#include "ATen/ops/ones.h"

#include "tests/support/tensors.h"

namespace cleave {
namespace {

constexpr int64_t kDraws = 50'000;

double NormalCdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double BinomialCdf(int trials, double chance, double x) {
  double sum = 0;
  double term = std::pow(1 - chance, trials);
  for (int hits = 0; hits <= x; ++hits) {
    sum += term;
    term *= chance / (1 - chance) * (trials - hits) / (hits + 1);
  }
  return sum;
}

// Kolmogorov and Smirnov's statistic, times the root of the count.
double Misfit(const at::Tensor& draws, const std::function<double(double)>& cdf, bool discrete) {
  const std::vector<double> sorted = ToHost<double>(std::get<0>(draws.flatten().sort()));
  const auto count = static_cast<double>(sorted.size());
  double worst = 0;
  for (size_t i = 0; i < sorted.size(); ++i) {
    const double below = cdf(discrete ? sorted[i] - 1 : sorted[i]);
    worst = std::max({worst, static_cast<double>(i + 1) / count - cdf(sorted[i]),
                      below - static_cast<double>(i) / count});
  }
  return worst * std::sqrt(count);
}

TEST(Distributions, HaveTheirMomentsAndFit) {
  using Draw = std::function<absl::StatusOr<at::Tensor>(const Key&)>;
  const double tail = NormalCdf(-2);
  const struct {
    const char* name;
    Draw draw;
    double mean;
    double variance;
    std::function<double(double)> cdf;
    bool discrete = false;
  } cases[] = {
      {"uniform", [](auto& k) { return Uniform(k, kDraws, -1, 3); }, 1, 16.0 / 12,
       [](double x) { return (x + 1) / 4; }},
      {"normal", [](auto& k) { return Normal(k, kDraws, 2, 3); }, 2, 9,
       [](double x) { return NormalCdf((x - 2) / 3); }},
      {"truncated", [](auto& k) { return TruncatedNormal(k, kDraws, 1, 2); }, 1, 4 * 0.773741,
       [=](double x) { return (NormalCdf((x - 1) / 2) - tail) / (1 - 2 * tail); }},
      {"gamma", [](auto& k) { return Gamma(k, kDraws, 2); }, 2, 2,
       [](double x) { return 1 - std::exp(-x) * (1 + x); }},
      {"gamma below 1", [](auto& k) { return Gamma(k, kDraws, 0.5); }, 0.5, 0.5,
       [](double x) { return std::erf(std::sqrt(x)); }},
      {"beta", [](auto& k) { return Beta(k, kDraws, 2, 3); }, 0.4, 0.04,
       [](double x) { return x * x * (6 - 8 * x + 3 * x * x); }},
      {"beta near 0", [](auto& k) { return Beta(k, kDraws, 0.02, 1, at::kDouble); }, 0.02 / 1.02,
       0.02 / (1.02 * 1.02 * 2.02), [](double x) { return std::pow(x, 0.02); }},
      {"randint", [](auto& k) { return RandInt(k, kDraws, -2, 5); }, 1, 4,
       [](double x) { return (x + 3) / 7; }, true},
      {"binomial", [](auto& k) { return Binomial(k, kDraws, 10, 0.3); }, 3, 2.1,
       [](double x) { return BinomialCdf(10, 0.3, x); }, true},
      {"large binomial", [](auto& k) { return Binomial(k, kDraws, 200, 0.5); }, 100, 50,
       [](double x) { return BinomialCdf(200, 0.5, x); }, true},
      {"categorical",
       [](auto& k) { return Categorical(k, TensorOf("[[1.0, 2, 1, 0]]").log(), kDraws); }, 1, 0.5,
       [](double x) { return BinomialCdf(2, 0.5, x); }, true},
  };
  const at::Tensor generator = at::detail::getDefaultCPUGenerator().get_state();
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const at::Tensor draws = Must(c.draw(Key(1, 2)));
    const at::Tensor exact = draws.to(at::kDouble);
    EXPECT_NEAR(exact.mean().item<double>(), c.mean, 4 * std::sqrt(c.variance / kDraws));
    const at::Tensor squares = exact.sub(c.mean).square();
    EXPECT_NEAR(squares.mean().item<double>(), c.variance,
                4 * squares.std().item<double>() / std::sqrt(kDraws));
    // A true sample exceeds this once in a thousand keys.
    EXPECT_LT(Misfit(draws, c.cdf, c.discrete), 1.95);
    EXPECT_TRUE(draws.equal(Must(c.draw(Key(1, 2)))));
    EXPECT_FALSE(draws.equal(Must(c.draw(Key(2, 1)))));
  }
  EXPECT_TRUE(at::detail::getDefaultCPUGenerator().get_state().equal(generator));
}

TEST(Distributions, BroadcastParametersThatAreTensors) {
  const Shape shape = {kDraws, 2};
  const at::Tensor pair = TensorOf("[2, 20]");
  const struct {
    absl::StatusOr<at::Tensor> draws;
    std::array<double, 2> means;
  } cases[] = {
      {Uniform(Key(1), shape, 0, pair), {1, 10}},
      {RandInt(Key(1), shape, 1, pair), {1, 10}},
      {Normal(Key(1), shape, pair), {2, 20}},
      {TruncatedNormal(Key(1), shape, pair, pair), {2, 20}},
      {Gamma(Key(1), shape, pair), {2, 20}},
      {Beta(Key(1), shape, pair, 20), {1.0 / 11, 0.5}},
      {Binomial(Key(1), shape, pair, TensorOf("[[0.5, 0.1]]")), {1, 2}},
  };
  for (const auto& c : cases) {
    const at::Tensor means = Must(c.draws).to(at::kDouble).mean(0);
    for (const int i : {0, 1}) EXPECT_NEAR(means[i].item<double>(), c.means[i], 0.02 * c.means[i]);
  }
}

TEST(Distributions, KeepTheirBoundsOnceRounded) {
  for (const c10::ScalarType dtype : {at::kBFloat16, at::kHalf, at::kFloat}) {
    const at::Tensor truncated = Must(TruncatedNormal(Key(1), kDraws, 0.3, 0.7, dtype));
    EXPECT_EQ(truncated.scalar_type(), dtype);
    EXPECT_LE(truncated.to(at::kDouble).sub(0.3).abs().max().item<double>(), 1.4);
    const at::Tensor uniform = Must(Uniform(Key(1), kDraws, 0.1, 1, dtype));
    EXPECT_GE(uniform.min().item<double>(), 0.1);
    EXPECT_LT(uniform.max().item<double>(), 1);
  }
  constexpr int64_t kLarge = (int64_t{1} << 60) + 1;
  EXPECT_THAT(ToHost<int64_t>(Must(RandInt(Key(1), 2, kLarge, kLarge + 1, at::kLong))),
              testing::Each(kLarge));
}

TEST(Distributions, RefuseParametersOutOfRange) {
  const Key key(1);
  EXPECT_THAT(Uniform(key, 2, 1, 0).status(), IsInvalid("Uniform: low is above high"));
  EXPECT_THAT(Normal(key, 2, TensorOf("[1, 2, 3]")).status(),
              IsInvalid("does not broadcast to [2]"));
  EXPECT_THAT(Normal(key, 2, 0, 1, at::kInt).status(), IsInvalid("not int32"));
  EXPECT_THAT(Normal(key, -2).status(), IsInvalid("negative"));
  EXPECT_THAT(TruncatedNormal(key, 2, 1000.3, 0.01, at::kBFloat16).status(),
              IsInvalid("within two"));
  EXPECT_THAT(RandInt(key, 2, 3, 3).status(), IsInvalid("high is not above low"));
  EXPECT_THAT(RandInt(key, 2, 0, 300, at::kByte).status(), IsInvalid("do not fit in uint8"));
  EXPECT_THAT(Gamma(key, 2, 0).status(), IsInvalid("alpha"));
  EXPECT_THAT(Binomial(key, 2, 3, 1.5).status(), IsInvalid("probabilities"));
  EXPECT_THAT(Categorical(key, TensorOf("[0.0]").log(), 1).status(), IsInvalid("only -inf"));
  EXPECT_THAT(Dropout(key, at::ones({2, 3}), 0.5, {2, 2}).status(), IsInvalid("noise shape"));
}

TEST(Shuffle, GivesEachLeadingIndexAnOrderOfItsOwn) {
  const at::Tensor x = at::arange(6, at::kLong).view({3, 2}).expand({6000, 3, 2});
  const at::Tensor y = Must(Shuffle(Key(1), x, -2));
  EXPECT_TRUE(y.select(2, 1).equal(y.select(2, 0).add(1)));
  const at::Tensor orders = y.select(2, 0).mul(TensorOf("[25, 5, 1]")).sum(1).bincount();
  EXPECT_THAT(Values(orders.masked_select(orders.gt(0))),
              testing::AllOf(testing::SizeIs(6), testing::Each(testing::FloatNear(1000, 120))));
}

TEST(Dropout, DropsAtItsRateAndSharesDrawsAlongTheNoiseShape) {
  const at::Tensor x = at::ones({kDraws, 2});
  const at::Tensor y = Must(Dropout(Key(1), x, 0.25));
  EXPECT_NEAR(y.eq(0).sum().item<double>() / (2 * kDraws), 0.25, 0.005);
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.01);
  EXPECT_TRUE(y.equal(Must(Dropout(Key(1), x, 0.25))));
  EXPECT_FALSE(y.equal(Must(Dropout(Key(2), x, 0.25))));
  EXPECT_FALSE(y.select(1, 0).equal(y.select(1, 1)));
  EXPECT_EQ(Must(Dropout(Key(1), x, 1)).sum().item<double>(), 0);
  const at::Tensor rows = Must(Dropout(Key(1), x, 0.5, {kUnknown, 1}));
  EXPECT_TRUE(rows.select(1, 0).equal(rows.select(1, 1)));
  EXPECT_NEAR(rows.mean().item<double>(), 1, 0.02);
}

TEST(KeepMaskSlice, IsThatPartOfTheMaskThatTheKeysStreamGives) {
  const Shape shape = {3, 7, 1001};
  std::vector<uint32_t> words(size_t{3} * 7 * 1001);
  Key(4).Fill(std::as_writable_bytes(std::span(words)));
  const at::Tensor whole = KeepMask(Key(4), shape, 0.25, at::kCPU);
  EXPECT_TRUE(std::ranges::equal(std::span(whole.const_data_ptr<bool>(), words.size()), words, {},
                                 {}, [](uint32_t word) { return word >= 1U << 30; }));
  for (int64_t axis = 0; axis < 3; ++axis) {
    for (const int64_t count : {0, 1, 2}) {
      EXPECT_TRUE(
          KeepMaskSlice(Key(4), shape, 0.25, axis, 1, count).equal(whole.narrow(axis, 1, count)));
    }
  }
}

}  // namespace
}  // namespace cleave
