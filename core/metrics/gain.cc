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
  return BootstrapGain(task, std::vector{scores_with}, std::vector{scores_without}, labels, groups,
                       key);
}

std::optional<Gain> BootstrapGain(Task task, const std::vector<at::Tensor>& seeds_with,
                                  const std::vector<at::Tensor>& seeds_without,
                                  const at::Tensor& labels, std::span<const int64_t> groups,
                                  const Key& key) {
  const auto metric_of = [&](const at::Tensor& scores) { return MetricOf(task, scores, labels); };
  std::vector<CountedMetric> with(seeds_with.size());
  std::vector<CountedMetric> without(seeds_without.size());
  std::ranges::transform(seeds_with, with.begin(), metric_of);
  std::ranges::transform(seeds_without, without.begin(), metric_of);
  const double sign = LowerIsBetter(MetricNames(task)[0]) ? -1 : 1;
  std::vector<double> counts(groups.size(), 1);
  const std::optional<double> first = with[0](counts);
  if (!first) return std::nullopt;
  double second = 0;
  for (const CountedMetric& metric : without)
    second += metric(counts).value() / static_cast<double>(without.size());

  std::vector<double> gains;
  std::vector<uint64_t> draws(std::ranges::max(groups) + 1);
  std::vector<double> drawn(draws.size());
  // A resample of one class has no AUC, and is drawn again.
  for (uint64_t stream = 0; gains.size() < kResamples; ++stream) {
    key.Fill(std::as_writable_bytes(std::span(draws)), stream);
    std::ranges::fill(drawn, 0);
    for (const uint64_t draw : draws) ++drawn[draw % drawn.size()];
    std::ranges::transform(groups, counts.begin(), [&](int64_t group) { return drawn[group]; });
    // Every pair of seeds takes its turn.
    if (const std::optional<double> own = with[gains.size() % with.size()](counts)) {
      gains.push_back(
          sign * (*own - without[gains.size() / with.size() % without.size()](counts).value()));
    }
  }
  std::ranges::sort(gains);
  constexpr int kTail = kResamples / 40;
  return Gain{*first, second, sign * (*first - second), gains[kTail],
              gains[kResamples - 1 - kTail]};
}

}  // namespace cleave
