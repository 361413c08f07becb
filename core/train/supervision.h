// What the leader's loss compares the top model's output with.
#pragma once

#include "core/job/columns.h"
#include "core/part/part.h"
#include "core/privacy/randomised_response.h"
#include "core/train/split/split.h"

namespace cleave {

// For a list of rows, in the top model's dtype.
struct Targets {
  // Those at `positions` of the list.
  Targets Select(const at::Tensor& positions) const;

  // As Loss::Evaluate, with the gradient. `shares`, if defined, multiply the rows' weights.
  absl::StatusOr<LossValue> Evaluate(const Loss& loss, const at::Tensor& output,
                                     const at::Tensor& shares = {}) const;

  at::Tensor labels;
  // With mean 1. Undefined if every row counts alike.
  at::Tensor weights;
  // For randomised labels. The classes' weights are then in this.
  std::optional<Correction> correction;
};

// For a regression under `preprocess: auto`: brings the labels of `rows` to a size that `top` can
// learn, without moving them out of its range. Otherwise it changes nothing.
Scaling FitLabelScaling(const Job& job, const Network& top, const Labels& labels, const Rows& rows);

// `data` with randomised labels, under the `block`'s label_epsilon. A row's draw follows from the
// secret, the column, its id and its class, so every job repeats it and none can be averaged.
PartyData Randomised(const PartyBlock& block, PartyData data, const Key& secret);

struct Supervision {
  Targets train;
  // With the true labels.
  Targets validation;
};

// INVALID_ARGUMENT: the weights on a side of the split are all 0.
absl::StatusOr<Supervision> Supervise(const Top& top, const PartyBlock& block,
                                      const PartyData& data, const Split& split);

}  // namespace cleave
