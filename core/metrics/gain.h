// How much better one model is than another on the same rows, by the task's first metric: AUC,
// accuracy or RMSE.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/key.h"
#include "core/metrics/quality.h"

namespace cleave {

inline constexpr int kResamples = 1000;

struct Gain {
  // The metric of each model.
  double with;
  double without;
  // The difference between them. Above 0 if `with` is better, whether higher or lower is better.
  double gain;
  // The 95% bootstrap interval of the gain. Both models are scored on the same resamples.
  double low;
  double high;
};

// `groups` has each row's group number, counted from 0. A group's rows are resampled together.
// Returns nullopt if the metric is undefined on these rows.
std::optional<Gain> BootstrapGain(Task task, const at::Tensor& scores_with,
                                  const at::Tensor& scores_without, const at::Tensor& labels,
                                  std::span<const int64_t> groups, const Key& key);

// The same, for models that were each trained from several seeds. Every resample takes one seed of
// each. Gain::with is the first seed's metric, and Gain::without is the mean over the seeds.
std::optional<Gain> BootstrapGain(Task task, const std::vector<at::Tensor>& seeds_with,
                                  const std::vector<at::Tensor>& seeds_without,
                                  const at::Tensor& labels, std::span<const int64_t> groups,
                                  const Key& key);

}  // namespace cleave
