#include "core/metrics/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace cleave {

Ranking::Ranking(const at::Tensor& scores, const at::Tensor& labels) {
  const auto [sorted, order] = scores.flatten().to(at::kDouble).sort(0, /*descending=*/true);
  const at::Tensor truth = labels.to(at::kDouble);
  const auto score = sorted.accessor<double, 1>();
  const auto row = order.accessor<int64_t, 1>();
  const auto label = truth.accessor<double, 1>();
  for (int64_t i = 0; i < score.size(0); ++i) {
    entries_.push_back(
        {row[i], label[row[i]] == 1, i + 1 == score.size(0) || score[i + 1] != score[i]});
  }
}

std::optional<RankingQuality> Ranking::Quality(std::span<const double> counts) const {
  const auto count = [&](const Entry& entry) { return counts.empty() ? 1 : counts[entry.row]; };
  double positives = 0;
  double negatives = 0;
  for (const Entry& entry : entries_) (entry.positive ? positives : negatives) += count(entry);
  if (positives == 0 || negatives == 0) return std::nullopt;

  RankingQuality quality;
  double hits = 0;
  double false_alarms = 0;
  double tied_hits = 0;
  double tied_alarms = 0;
  for (const Entry& entry : entries_) {
    (entry.positive ? tied_hits : tied_alarms) += count(entry);
    if (!entry.ends_tie) continue;
    quality.auc += tied_alarms * (hits + tied_hits / 2);
    hits += tied_hits;
    false_alarms += tied_alarms;
    if (tied_hits > 0) quality.pr_auc += tied_hits * hits / (hits + false_alarms);
    quality.ks = std::max(quality.ks, std::abs(hits / positives - false_alarms / negatives));
    tied_hits = tied_alarms = 0;
  }
  quality.auc /= positives * negatives;
  quality.pr_auc /= positives;
  return quality;
}

std::vector<std::pair<double, double>> Ranking::Roc() const {
  const auto positives = static_cast<double>(std::ranges::count(entries_, true, &Entry::positive));
  const double negatives = static_cast<double>(entries_.size()) - positives;
  if (positives == 0 || negatives == 0) return {};
  std::vector<std::pair<double, double>> points = {{0, 0}};
  double hits = 0;
  double false_alarms = 0;
  for (const Entry& entry : entries_) {
    ++(entry.positive ? hits : false_alarms);
    const std::pair point(false_alarms / negatives, hits / positives);
    const double moved = point.first + point.second - points.back().first - points.back().second;
    if (entry.ends_tie && (moved >= 0.01 || &entry == &entries_.back())) points.push_back(point);
  }
  return points;
}

}  // namespace cleave
