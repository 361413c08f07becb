#include "core/metrics/deciles.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cleave {
namespace {

std::vector<double> Doubles(const at::Tensor& values) {
  const at::Tensor flat = values.flatten().to(at::kDouble).contiguous();
  return {flat.const_data_ptr<double>(), flat.const_data_ptr<double>() + flat.numel()};
}

std::vector<double> TenthEdges(std::vector<double> values) {
  std::ranges::sort(values);
  std::vector<double> edges;
  for (size_t tenth = 1; tenth < 10; ++tenth) {
    const double edge = values[tenth * values.size() / 10];
    if (edge > (edges.empty() ? values[0] : edges.back())) edges.push_back(edge);
  }
  return edges;
}

size_t BinOf(double value, const std::vector<double>& edges) {
  return std::ranges::upper_bound(edges, value) - edges.begin();
}

std::vector<double> BinShares(const at::Tensor& scores, const std::vector<double>& edges) {
  std::vector<double> shares(edges.size() + 1);
  for (const double value : Doubles(scores.size(1) == 1 ? scores : PredictedClasses(scores))) {
    ++shares[BinOf(value, edges)];
  }
  for (double& share : shares) share /= static_cast<double>(scores.size(0));
  return shares;
}

}  // namespace

std::vector<Decile> Deciles(const at::Tensor& scores, const at::Tensor& labels) {
  const std::vector<double> values = Doubles(scores.amax(1));
  const std::vector<double> outcomes =
      Doubles(scores.size(1) == 1 ? labels : PredictedClasses(scores).eq(labels));
  const std::vector<double> edges = TenthEdges(values);
  std::vector<Decile> deciles(edges.size() + 1);
  for (size_t i = 0; i < values.size(); ++i) {
    Decile& decile = deciles[edges.size() - BinOf(values[i], edges)];
    if (decile.rows++ == 0) decile.lowest = decile.highest = values[i];
    decile.lowest = std::min(decile.lowest, values[i]);
    decile.highest = std::max(decile.highest, values[i]);
    decile.mean_score += values[i];
    decile.mean_outcome += outcomes[i];
  }
  for (Decile& decile : deciles) {
    decile.mean_score /= static_cast<double>(decile.rows);
    decile.mean_outcome /= static_cast<double>(decile.rows);
  }
  return deciles;
}

ScoreBins ScoreBins::Of(const at::Tensor& scores) {
  std::vector<double> edges(scores.size(1) - 1);
  std::iota(edges.begin(), edges.end(), 1);
  if (edges.empty()) edges = TenthEdges(Doubles(scores));
  return {edges, BinShares(scores, edges)};
}

double ScoreBins::Drift(const at::Tensor& scores) const {
  constexpr double kLeastShare = 1e-4;
  const std::vector<double> now = BinShares(scores, edges);
  double index = 0;
  for (size_t bin = 0; bin < now.size(); ++bin) {
    const double is = std::max(now[bin], kLeastShare);
    const double was = std::max(shares.at(bin), kLeastShare);
    index += (is - was) * std::log(is / was);
  }
  return index;
}

}  // namespace cleave
