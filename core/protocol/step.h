// One training step, for each role. Every partner sends its cut and gets back the loss's gradient
// for it. In float16 all then agree whether a gradient overflowed, and if so, all skip the update.
#pragma once

#include <cstdint>
#include <optional>

#include "core/protocol/link.h"
#include "core/protocol/supervision.h"

namespace cleave {

struct Step {
  // From 0, over all epochs.
  int64_t number;
  // Positions among the training rows.
  const at::Tensor& rows;
  // This party's secret key for the step.
  Key key;
  // The leader's: whether a checkpoint is to follow.
  bool checkpoint = false;
};

struct StepResult {
  // The mean over the step's rows. A partner does not learn it.
  std::optional<double> loss;
  bool skipped;
  bool checkpoint;
};

// `input` and `targets` are those of all training rows. A null among `partners` is absent.
absl::StatusOr<StepResult> LeaderStep(Links partners, Part& part, const Input& input,
                                      const Targets& targets, const Step& step);

absl::StatusOr<StepResult> PartnerStep(Link& leader, Bottom& bottom, const Input& input,
                                       const Step& step);

}  // namespace cleave
