#include "core/protocol/supervision.h"

#include <algorithm>
#include <cmath>

#include "ATen/ops/tensor.h"

#include "core/base/status.h"

namespace cleave {

Targets Targets::Select(const at::Tensor& positions) const {
  return {labels.index_select(0, positions),
          weights.defined() ? weights.index_select(0, positions) : at::Tensor()};
}

Scaling FitLabelScaling(const Job& job, const Network& top, const Labels& labels,
                        const Rows& rows) {
  // A Poisson loss is about the counts as they are.
  if (job.task != Task::kRegression || job.parties[job.leader].form.mode == Preprocess::kNone ||
      job.loss.name == "PoissonNLLLoss") {
    return {};
  }
  const std::string_view ending = top.ending().kind();
  if (ending == "Sigmoid" || ending == "Hardsigmoid" || ending == "Tanh" || ending == "Hardtanh") {
    return {};
  }
  std::vector<double> values(rows.size());
  std::ranges::transform(rows, values.begin(), [&](int64_t row) { return labels.values[row]; });
  Scaling scaling = Scaling::Of(values);
  if (ending != "Linear" && !ending.empty()) scaling = {0, std::hypot(scaling.mean, scaling.scale)};
  if (scaling.scale == 0) scaling.scale = 1;
  return scaling;
}

std::vector<double> ClassWeightsOf(const PartyBlock& block, const Labels& labels,
                                   const Rows& rows) {
  if (!block.balanced && block.class_weights.empty()) return {};
  std::vector<double> weights(labels.classes.size(), 1);
  for (const auto& [name, weight] : block.class_weights) {
    weights[FindClass(labels.classes, name).value()] = weight;
  }
  if (!block.balanced) return weights;
  std::vector<double> counts(weights.size());
  for (const int64_t row : rows) ++counts[static_cast<size_t>(labels.values[row])];
  std::ranges::transform(counts, weights.begin(),
                         [](double count) { return 1 / std::max(count, 1.0); });
  return weights;
}

absl::StatusOr<Targets> TargetsOf(const Top& top, const PartyData& data, const Rows& rows,
                                  std::span<const double> class_weights) {
  const c10::ScalarType dtype = top.model.network().dtype();
  const Scaling& scaling = top.label_scaling;
  Targets targets = {data.labels.Gather(rows).sub_(scaling.mean).div_(scaling.scale).to(dtype)};
  if (rows.empty() || (data.weights.empty() && class_weights.empty())) return targets;
  std::vector<double> weights(rows.size(), 1);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!data.weights.empty()) weights[i] = data.weights[rows[i]];
    if (class_weights.empty()) continue;
    weights[i] *= class_weights[static_cast<size_t>(data.labels.values[rows[i]])];
  }
  const at::Tensor all = at::tensor(weights, at::kDouble);
  if (!all.any().is_nonzero()) {
    return Invalid(data.dataset.table().path().string(),
                   ": every row on one side of the split has ",
                   "the weight 0. Check sample_weight and class_weight.");
  }
  targets.weights = all.div(all.mean()).to(dtype);
  return targets;
}

}  // namespace cleave
