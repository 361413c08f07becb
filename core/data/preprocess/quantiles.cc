#include "core/data/preprocess/quantiles.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "ATen/ops/special_ndtri.h"
#include "ATen/ops/tensor.h"

#include "core/data/preprocess/scaling.h"

namespace cleave {
namespace {

constexpr int kIntervals = 32;
constexpr size_t kMostSampled = 1 << 13;

// An evenly spaced sample of the finite `values`, with the smallest and the largest, in order.
std::vector<double> SortedSample(std::span<const double> values) {
  std::vector<double> finite;
  finite.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(finite),
                       [](double value) { return std::isfinite(value); });
  const auto [least, most] = std::ranges::minmax(finite);
  std::vector<double> sample(std::min(finite.size(), kMostSampled));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = finite[i * finite.size() / sample.size()];
  std::ranges::sort(sample);
  sample.front() = least;
  sample.back() = most;
  return sample;
}

double QuantileOf(std::span<const double> sorted, double share) {
  return sorted[std::llround(share * static_cast<double>(sorted.size() - 1))];
}

void SortDistinct(std::vector<double>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

std::vector<double> KnotsOf(const std::vector<double>& sorted) {
  std::vector<double> knots;
  for (int i = 0; i <= kIntervals; ++i) knots.push_back(QuantileOf(sorted, 1.0 * i / kIntervals));
  SortDistinct(knots);
  // If one value fills most rows, as 0 does in many amounts, the others get knots of their own.
  if (knots.size() <= kIntervals / 2) {
    std::vector<double> distinct = sorted;
    SortDistinct(distinct);
    const int more = kIntervals + 1 - static_cast<int>(knots.size());
    for (int i = 0; i <= more; ++i) knots.push_back(QuantileOf(distinct, 1.0 * i / more));
  }
  // Without these, one outlier would flatten the first or the last ramp.
  for (const double tail : {1.0 / 128, 1.0 / 512}) {
    knots.insert(knots.end(), {QuantileOf(sorted, tail), QuantileOf(sorted, 1 - tail)});
  }
  SortDistinct(knots);
  return knots;
}

// For each knot, the normal quantile of its mid-rank.
std::vector<double> NormalScores(const std::vector<double>& sorted, std::span<const double> knots) {
  std::vector<double> shares;
  for (const double knot : knots) {
    const auto [first, last] = std::ranges::equal_range(sorted, knot);
    shares.push_back(static_cast<double>((first - sorted.begin()) + (last - sorted.begin())) /
                     static_cast<double>(2 * sorted.size()));
  }
  const at::Tensor scores = at::special_ndtri(at::tensor(shares, at::kDouble));
  return {scores.const_data_ptr<double>(), scores.const_data_ptr<double>() + scores.numel()};
}

}  // namespace

Quantiles Quantiles::Fit(std::span<const double> values) {
  const std::vector<double> sorted = SortedSample(values);
  Quantiles fitted = {KnotsOf(sorted)};
  const std::vector<double> scores = NormalScores(sorted, fitted.knots);
  const size_t intervals = scores.size() - 1;

  // For each interval: how many values lie in it, and how far up its ramp they are in total.
  std::vector<double> counts(intervals);
  std::vector<double> risen(intervals);
  std::vector<double> ranks;
  for (const double value : sorted) {
    const double knot = fitted.PositionOf(value) - 1;
    const size_t below = std::min(static_cast<size_t>(knot), intervals - 1);
    const double fraction = knot - static_cast<double>(below);
    ++counts[below];
    risen[below] += fraction;
    ranks.push_back(std::lerp(scores[below], scores[below + 1], fraction));
  }
  const auto total = static_cast<double>(sorted.size());
  double above = total;
  for (size_t i = 0; i < intervals; ++i) {
    above -= counts[i];
    fitted.encoding.means.push_back(
        static_cast<float>(RampColumn::kHeight * (above + risen[i]) / total));
  }
  const Scaling scaling = Scaling::Of(ranks);
  for (const double score : scores)
    fitted.encoding.ranks.push_back(static_cast<float>(scaling.Apply(score)));
  fitted.encoding.flags_missing =
      !std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
  return fitted;
}

float Quantiles::PositionOf(double value) const {
  // Unlike a binary search, this count has no branch to mispredict.
  size_t reached = 0;
  for (const double knot : knots) reached += knot <= value ? 1 : 0;
  if (reached == 0 || reached == knots.size())
    return static_cast<float>(std::max<size_t>(reached, 1));
  const double low = knots[reached - 1];
  return static_cast<float>(static_cast<double>(reached) + (value - low) / (knots[reached] - low));
}

void Quantiles::AddTo(Json& json) const {
  json["knots"] = knots;
  json["ranks"] = encoding.ranks;
  json["means"] = encoding.means;
  json["flags_missing"] = encoding.flags_missing;
}

Quantiles Quantiles::FromJson(const Json& json) {
  Quantiles read = {json.at("knots"),
                    {json.at("ranks"), json.at("means"), json.at("flags_missing")}};
  const size_t count = read.knots.size();
  if (count < 2 || read.encoding.ranks.size() != count || read.encoding.means.size() != count - 1 ||
      std::ranges::adjacent_find(read.knots, std::greater_equal()) != read.knots.end() ||
      !std::isfinite(read.knots.back() - read.knots.front())) {
    throw std::invalid_argument("a number's knots, ranks and means do not fit together.");
  }
  return read;
}

}  // namespace cleave
