#include "core/metrics/quality.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace cleave {
namespace {

// Walks the ROC curve from the highest score down. Rows with one score make one straight segment.
Metrics RankingQuality(const at::Tensor& scores, const at::Tensor& labels) {
  const auto [sorted, order] = scores.flatten().to(at::kDouble).sort(0, /*descending=*/true);
  const at::Tensor sorted_labels = labels.to(at::kDouble).index_select(0, order);
  const auto score = sorted.accessor<double, 1>();
  const auto label = sorted_labels.accessor<double, 1>();
  const int64_t rows = sorted.numel();
  const auto positives = sorted_labels.sum().item<double>();
  const double negatives = static_cast<double>(rows) - positives;
  if (positives == 0 || negatives == 0) return {};

  double area = 0;
  double ks = 0;
  double hits = 0;
  double false_alarms = 0;
  for (int64_t begin = 0, end = 0; begin < rows; begin = end) {
    double tied_hits = 0;
    do {
      tied_hits += label[end++];
    } while (end < rows && score[end] == score[begin]);
    const double tied_alarms = static_cast<double>(end - begin) - tied_hits;
    area += tied_alarms * (hits + tied_hits / 2);
    hits += tied_hits;
    false_alarms += tied_alarms;
    ks = std::max(ks, std::abs(hits / positives - false_alarms / negatives));
  }
  return {{"auc", area / (positives * negatives)}, {"ks", ks}};
}

Metrics RegressionQuality(const at::Tensor& scores, const at::Tensor& labels) {
  const at::Tensor truth = labels.to(at::kDouble);
  const at::Tensor errors = scores.flatten().to(at::kDouble).sub(truth);
  const auto mse = errors.square().mean().item<double>();
  Metrics metrics = {{"rmse", std::sqrt(mse)}, {"mae", errors.abs().mean().item<double>()}};
  const auto variance = truth.sub(truth.mean()).square().mean().item<double>();
  if (variance > 0) metrics.emplace_back("r2", 1 - mse / variance);
  return metrics;
}

}  // namespace

Metrics Quality(Task task, const at::Tensor& scores, const at::Tensor& labels) {
  if (task == Task::kRegression) return RegressionQuality(scores, labels);
  Metrics metrics = task == Task::kBinary ? RankingQuality(scores, labels) : Metrics();
  const at::Tensor right = PredictedClasses(scores).eq(labels);
  metrics.emplace_back("accuracy", right.to(at::kDouble).mean().item<double>());
  return metrics;
}

}  // namespace cleave
