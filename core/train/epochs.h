// The epochs of one model's training, which are the same for both roles but for what Role holds.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "core/checkpoint/coordinator.h"
#include "core/train/setup.h"
#include "core/train/step.h"

namespace cleave {

// The leader's word on an epoch, under early stopping.
struct Verdict {
  bool best = false;
  bool last = false;
  // The leader's: the epoch's metric, with higher as better.
  double value = 0;
};

struct Role {
  std::function<absl::StatusOr<StepResult>(const Step&, TrainingProgress&)> step;
  // With cuts in that format. A partner has no metrics to give.
  std::function<absl::StatusOr<Metrics>(WireFormat)> validate;
  // Empty without early stopping.
  std::function<absl::StatusOr<Verdict>(const v1::Epoch&, const TrainingProgress&)> judge;
  // Once all have agreed where to go on from. May be empty.
  std::function<absl::Status()> begin;
  // Empty for a model that is not audited.
  std::function<v1::Leakage()> audit;
};

// Goes on from the latest checkpoint that all hold. Leaves `own.part` as it was after the best
// epoch, if any was called that, or else the last; the last call of `validate` is on that part,
// and exact.
// OUT_OF_RANGE: training diverged. The message names the step.
absl::Status RunEpochs(Links links, const Role& role, TrainingSession& own,
                       const TrainContext& context);

// `cause` itself, unless it is that a value is not finite. `when` is "at" or "after" the `step`,
// which counts from 1.
absl::Status Diverged(const absl::Status& cause, std::string_view when, int64_t step,
                      const Schedule& schedule);

// INVALID_ARGUMENT: the validation rows leave the rule's metric undefined.
absl::StatusOr<Verdict> JudgeEpoch(const EarlyStopping& rule, const v1::Epoch& epoch,
                                   const TrainingProgress& course);

}  // namespace cleave
