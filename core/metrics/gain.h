// How much better one model is than another on the same rows, by the task's first metric: AUC,
// accuracy or RMSE.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/base/key.h"
#include "core/metrics/quality.h"

namespace cleave {

inline constexpr int kResamples = 1000;

struct Gain {
  // The metric of each model.
  double with;
  double without;
  // Above 0 if the first is better, whichever way the metric runs.
  double gain;
  // The middle 95% of the gains on resamples, each of which both models share.
  double low;
  double high;
};

// Rows with one number in `groups`, which count from 0, are resampled together.
// Nothing if the rows leave the metric undefined.
std::optional<Gain> BootstrapGain(Task task, const at::Tensor& scores_with,
                                  const at::Tensor& scores_without, const at::Tensor& labels,
                                  std::span<const int64_t> groups, const Key& key);

}  // namespace cleave
