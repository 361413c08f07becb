// The training loop of one fit: steps, validation, early stopping and checkpoints. The leader and
// the partners run the same loop, and a Role holds what differs between them.
#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include "core/checkpoint/coordinator.h"
#include "core/train/setup.h"
#include "core/train/step.h"

namespace cleave {

// The leader's early-stopping decision after an epoch: whether it is the best so far, and whether
// it is the last.
struct Verdict {
  bool best = false;
  bool last = false;
  // Leader only, for a best epoch: its metric, with the sign chosen so that higher is better.
  double value = 0;
};

// The callbacks by which the loop does the leader's or a partner's work.
struct Role {
  // Runs one training step (step.h).
  std::function<absl::StatusOr<StepResult>(const Step&, TrainingProgress&)> step;
  // Scores the validation rows, sending activations in the given format. A partner returns no
  // metrics.
  std::function<absl::StatusOr<Metrics>(WireFormat)> validate;
  // Gives the early-stopping decision for an epoch. Empty without early stopping.
  std::function<absl::StatusOr<Verdict>(const v1::Epoch&, const TrainingProgress&)> judge;
  // Called once all parties have agreed which step to resume from. May be empty.
  std::function<absl::Status()> begin;
  // Runs the leakage test. Empty for a model that is not tested.
  std::function<v1::Leakage()> audit;
};

// Trains to the end, resuming from the latest checkpoint that all parties hold. On return,
// `own.part` is as it was after the best epoch, or after the last if none was marked best. The last
// call of `role.validate` is made on that part, without quantisation.
// OUT_OF_RANGE: training diverged. The message names the step.
absl::Status RunEpochs(Links links, const Role& role, TrainingSession& own,
                       const TrainContext& context);

// If `cause` is OUT_OF_RANGE (a value is not finite), returns an error that says where training
// diverged. Otherwise returns `cause`. `when` is "at" or "after", and `step` counts from 1.
absl::Status Diverged(const absl::Status& cause, std::string_view when, int64_t step,
                      const Schedule& schedule);

// Applies the early-stopping rule to an epoch that has just ended.
// INVALID_ARGUMENT: the validation rows leave the rule's metric undefined.
absl::StatusOr<Verdict> JudgeEpoch(const EarlyStopping& rule, const v1::Epoch& epoch,
                                   const TrainingProgress& progress);

}  // namespace cleave
