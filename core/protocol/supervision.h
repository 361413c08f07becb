// What the leader's loss compares the top model's output with.
#pragma once

#include "core/job/columns.h"
#include "core/protocol/part.h"

namespace cleave {

// For a list of rows, in the top model's dtype.
struct Targets {
  // Those at `positions` of the list.
  Targets Select(const at::Tensor& positions) const;

  at::Tensor labels;
  // With mean 1. Undefined if every row counts alike.
  at::Tensor weights;
};

// For a regression under `preprocess: auto`: brings the labels of `rows` to a size that `top` can
// learn, without moving them out of its range. Otherwise it changes nothing.
Scaling FitLabelScaling(const Job& job, const Network& top, const Labels& labels, const Rows& rows);

// The weight of each class; empty if the job gives none. `rows` are the training rows.
std::vector<double> ClassWeightsOf(const PartyBlock& block, const Labels& labels, const Rows& rows);

// INVALID_ARGUMENT: the rows' weights are all 0.
absl::StatusOr<Targets> TargetsOf(const Top& top, const PartyData& data, const Rows& rows,
                                  std::span<const double> class_weights);

}  // namespace cleave
