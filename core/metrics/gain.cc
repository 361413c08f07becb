#include "core/metrics/gain.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/metrics/ranking.h"

namespace cleave {
namespace {

// The metric when row i counts counts[i] times.
using CountedMetric = std::function<std::optional<double>(std::span<const double> counts)>;

CountedMetric MetricOf(Task task, const at::Tensor& scores, const at::Tensor& labels) {
  if (task == Task::kBinary) {
    return [ranking = Ranking(scores, labels)](std::span<const double> counts) {
      const std::optional<RankingQuality> quality = ranking.Quality(counts);
      return quality ? std::optional(quality->auc) : std::nullopt;
    };
  }
  const bool errors = task == Task::kRegression;
  const at::Tensor each = errors ? scores.flatten().to(at::kDouble).sub(labels).square()
                                 : PredictedClasses(scores).eq(labels).to(at::kDouble);
  return [errors, each](std::span<const double> counts) {
    const double mean =
        std::inner_product(counts.begin(), counts.end(), each.const_data_ptr<double>(), 0.0) /
        std::reduce(counts.begin(), counts.end());
    return std::optional(errors ? std::sqrt(mean) : mean);
  };
}

}  // namespace

std::optional<Gain> BootstrapGain(Task task, const at::Tensor& scores_with,
                                  const at::Tensor& scores_without, const at::Tensor& labels,
                                  std::span<const int64_t> groups, const Key& key) {
  const CountedMetric with = MetricOf(task, scores_with, labels);
  const CountedMetric without = MetricOf(task, scores_without, labels);
  const double sign = LowerIsBetter(MetricNames(task)[0]) ? -1 : 1;
  std::vector<double> counts(groups.size(), 1);
  const std::optional<double> first = with(counts);
  const std::optional<double> second = without(counts);
  if (!first || !second) return std::nullopt;

  std::vector<double> gains;
  std::vector<uint64_t> draws(std::ranges::max(groups) + 1);
  std::vector<double> drawn(draws.size());
  // A resample of one class has no AUC, and is drawn again.
  for (uint64_t stream = 0; gains.size() < kResamples; ++stream) {
    key.Fill(std::as_writable_bytes(std::span(draws)), stream);
    std::ranges::fill(drawn, 0);
    for (const uint64_t draw : draws) ++drawn[draw % drawn.size()];
    std::ranges::transform(groups, counts.begin(), [&](int64_t group) { return drawn[group]; });
    if (const std::optional<double> own = with(counts)) {
      gains.push_back(sign * (*own - without(counts).value()));
    }
  }
  std::ranges::sort(gains);
  constexpr int kTail = kResamples / 40;
  return Gain{*first, *second, sign * (*first - *second), gains[kTail],
              gains[kResamples - 1 - kTail]};
}

}  // namespace cleave
