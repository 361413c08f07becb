// The further models that a leader trains only to judge the job's own: one for each fold, and one
// without each partner and without all. Those have the same layers, first weights and rows as the
// job's model, and zeros for the cuts that are missing.
#pragma once

#include <span>

#include "core/train/fit.h"

namespace cleave {

// What every round of a job shares. All must outlive it.
struct Trials {
  absl::Status CrossValidate(std::span<const Split> folds, v1::Findings& findings);

  // `joint` is the job's model, which was trained on `split`.
  absl::Status Compare(const Split& split, const Trained& joint, v1::Findings& findings);

  Links partners;
  const Job& job;
  const PartyData& data;
  const Matching& matching;
  const TrainContext& context;
  // Those so far.
  int64_t rounds = 0;
};

}  // namespace cleave
