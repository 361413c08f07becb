// One training step, for each role:
//
//   1. Each party runs its bottom model on the batch. Partners send the leader their activations.
//   2. The leader merges the activations, runs the top model and the loss, and backpropagates.
//   3. The leader sends each partner the gradient of the loss with respect to its activations.
//   4. Each party backpropagates through its bottom model, and updates its weights.
//
// In float16, the parties agree before the update whether any gradient overflowed, and if so they
// all skip it. A pipeline cannot wait for that agreement, so with one, only an overflow in the top
// model makes other parties skip.
#pragma once

#include <deque>
#include <optional>

#include "core/checkpoint/training_progress.h"
#include "core/link/link.h"
#include "core/train/leakage/column_leakage.h"
#include "core/train/leakage/label_leakage.h"
#include "core/train/setup.h"
#include "core/train/supervision.h"

namespace cleave {

// What the training loop (epochs.h) passes to a step.
struct Step {
  // Counts from 0, across all epochs.
  int64_t number;
  // Each batch lists positions among the training rows. The first is this step's. Up to `depth`
  // later batches follow it, but none from the next epoch.
  const std::deque<at::Tensor>& batches;
  // How many steps, including this one, remain until the pipeline next drains.
  int64_t undrained;
  // Folded with a step's number, it gives this party's secret key for that step.
  const Key& epoch_key;
  // Leader only: whether all parties save a checkpoint after this step.
  bool checkpoint = false;
};

struct StepResult {
  // The mean over the step's rows. Unset at a partner, which does not learn it.
  std::optional<double> loss;
  // Whether the update was skipped because a gradient overflowed float16.
  bool skipped;
  // Whether to save a checkpoint now, as the leader decided.
  bool checkpoint;
  // At a partner with `cut_noise`: whether a row's activations were replaced by zeros.
  bool withheld = false;
};

// The leader's side of a step.
class LeaderSteps {
 public:
  // `targets` cover all training rows. The arguments must outlive this. `leakage_test` may be null.
  LeaderSteps(TrainingSession& own, const Job& job, const Targets& targets,
              LabelLeakageTest* leakage_test)
      : own_(own), job_(job), targets_(targets), leakage_test_(leakage_test) {}

  // Receives the activations, runs the top model, sends the gradients and updates the weights.
  absl::StatusOr<StepResult> Run(const Step& step, TrainingProgress& progress);

 private:
  // A step's tensors. Each list has one for each party with a bottom model, in merge order.
  struct PartyTensors {
    // The activations as they arrived, before party dropout.
    std::vector<at::Tensor> cuts;
    // The masks from DropPartners.
    std::vector<at::Tensor> kept;
    std::vector<at::Tensor> gradients;
  };

  // The gradient to send to `partner`, after the leader's protections and party dropout.
  at::Tensor ProtectedGradient(size_t partner, const PartyTensors& tensors,
                               const at::Tensor& labels, int64_t step) const;
  absl::Status SendGradients(const Step& step, const Key& key, const PartyTensors& tensors,
                             const at::Tensor& labels, const v1::Batch& header);

  TrainingSession& own_;
  const Job& job_;
  const Targets& targets_;
  LabelLeakageTest* leakage_test_;
};

// A partner's side of a step.
//
// With a pipeline, some updates follow the epoch's last forward pass. The top model has not adapted
// to them, so they would spoil its scores. Between epochs, the part therefore has the parameters of
// that last pass, and keeps the newer ones in Part::ahead until the next step.
class PartnerSteps {
 public:
  // Both arguments must outlive this. `leakage_test` may be null.
  PartnerSteps(TrainingSession& own, ColumnLeakageTest* leakage_test)
      : own_(own), leakage_test_(leakage_test) {}

  // Sends activations until the pipeline is full, then receives this step's gradient and updates
  // the weights.
  absl::StatusOr<StepResult> Run(const Step& step, const TrainingProgress& progress);

 private:
  absl::Status SendNextCut(const Step& step, const TrainingProgress& progress);

  TrainingSession& own_;
  ColumnLeakageTest* leakage_test_;
  // The forward passes whose gradients have not yet arrived.
  int64_t in_flight_ = 0;
  // With a pipeline: the parameters that the epoch's last forward pass used.
  NamedTensors last_pass_parameters_;
};

}  // namespace cleave
