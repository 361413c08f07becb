#include "core/metrics/quality.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/metrics/ranking.h"

namespace cleave {
namespace {

int64_t ClassCount(const at::Tensor& scores) { return std::max<int64_t>(2, scores.size(1)); }

// Calls visit(truth, predicted) for each row.
template <typename Visitor>
void VisitClasses(const at::Tensor& scores, const at::Tensor& labels, double threshold,
                  const Visitor& visit) {
  const at::Tensor predicted = PredictedClasses(scores, threshold);
  const at::Tensor truth = labels.to(at::kLong);
  const auto said = predicted.accessor<int64_t, 1>();
  const auto was = truth.accessor<int64_t, 1>();
  for (int64_t i = 0; i < was.size(0); ++i) visit(was[i], said[i]);
}

double LogLoss(const at::Tensor& scores, const at::Tensor& labels) {
  const at::Tensor truth = labels.to(at::kLong).unsqueeze(1);
  const at::Tensor all = scores.to(at::kDouble);
  const at::Tensor given =
      scores.size(1) == 1 ? all.where(truth.eq(1), all.neg().add(1)) : all.gather(1, truth);
  // Scores are float32, which cannot tell a probability from 1 more closely than this.
  constexpr double kLeast = std::numeric_limits<float>::epsilon();
  return -given.clamp(kLeast, 1 - kLeast).log().mean().item<double>();
}

void AddClassQuality(const at::Tensor& scores, const at::Tensor& labels, double threshold,
                     Metrics& metrics) {
  struct Tally {
    double right = 0;
    double occurs = 0;
    double predicted = 0;
  };
  std::vector<Tally> tallies(ClassCount(scores));
  double right = 0;
  VisitClasses(scores, labels, threshold, [&](int64_t truth, int64_t predicted) {
    ++tallies[truth].occurs;
    ++tallies[predicted].predicted;
    if (truth != predicted) return;
    ++tallies[truth].right;
    ++right;
  });
  if (scores.size(1) == 1) {
    tallies.erase(tallies.begin());
  } else {
    std::erase_if(tallies, [](const Tally& tally) { return tally.occurs + tally.predicted == 0; });
  }
  double precision = 0;
  double recall = 0;
  double f1 = 0;
  for (const Tally& tally : tallies) {
    if (tally.right == 0) continue;
    precision += tally.right / tally.predicted;
    recall += tally.right / tally.occurs;
    f1 += 2 * tally.right / (tally.predicted + tally.occurs);
  }
  const auto classes = static_cast<double>(tallies.size());
  metrics.insert(metrics.end(), {{"accuracy", right / static_cast<double>(labels.numel())},
                                 {"log_loss", LogLoss(scores, labels)},
                                 {"precision", precision / classes},
                                 {"recall", recall / classes},
                                 {"f1", f1 / classes}});
}

Metrics RegressionQuality(const at::Tensor& scores, const at::Tensor& labels) {
  const at::Tensor truth = labels.to(at::kDouble);
  const at::Tensor errors = scores.flatten().to(at::kDouble).sub(truth);
  const auto mse = errors.square().mean().item<double>();
  Metrics metrics = {{"rmse", std::sqrt(mse)}, {"mae", errors.abs().mean().item<double>()}};
  const at::Tensor shifted = truth.sub(truth[0]);
  const auto variance = shifted.sub(shifted.mean()).square().mean().item<double>();
  if (variance > 0) metrics.emplace_back("r2", 1 - mse / variance);
  return metrics;
}

}  // namespace

std::vector<std::string> MetricNames(Task task) {
  if (task == Task::kRegression) return {"rmse", "mae", "r2"};
  std::vector<std::string> names = {"accuracy", "log_loss", "precision", "recall", "f1"};
  if (task == Task::kBinary) names.insert(names.begin(), {"auc", "ks", "pr_auc"});
  return names;
}

bool LowerIsBetter(std::string_view metric) {
  return metric.ends_with("loss") || metric == "rmse" || metric == "mae";
}

Metrics Quality(Task task, const at::Tensor& scores, const at::Tensor& labels, double threshold) {
  if (task == Task::kRegression) return RegressionQuality(scores, labels);
  Metrics metrics;
  if (task == Task::kBinary) {
    if (const std::optional<RankingQuality> ranking = Ranking(scores, labels).Quality()) {
      metrics = {{"auc", ranking->auc}, {"ks", ranking->ks}, {"pr_auc", ranking->pr_auc}};
    }
  }
  AddClassQuality(scores, labels, threshold, metrics);
  return metrics;
}

std::vector<std::vector<int64_t>> ConfusionMatrix(const at::Tensor& scores,
                                                  const at::Tensor& labels, double threshold) {
  std::vector counts(ClassCount(scores), std::vector<int64_t>(ClassCount(scores)));
  VisitClasses(scores, labels, threshold,
               [&](int64_t truth, int64_t predicted) { ++counts[truth][predicted]; });
  return counts;
}

}  // namespace cleave
