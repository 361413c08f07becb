// The training steps, for each role. Every partner sends its cut and gets back the loss's gradient
// for it. In float16 all then agree whether a gradient overflowed, and if so, all skip the update.
// A pipeline cannot wait for that, so there only the top model's overflow reaches other parties.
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

struct Step {
  // From 0, over all epochs.
  int64_t number;
  // Positions among the training rows: this step's, then those of as many more as the pipeline is
  // deep, up to the end of the epoch.
  const std::deque<at::Tensor>& batches;
  // How many of those, this one included, come before the pipeline next runs empty.
  int64_t undrained;
  // Folded with a step's number, it gives this party's secret key for that step.
  const Key& epoch_key;
  // The leader's: whether a checkpoint is to follow.
  bool checkpoint = false;
};

struct StepResult {
  // The mean over the step's rows. A partner does not learn it.
  std::optional<double> loss;
  bool skipped;
  bool checkpoint;
};

class LeaderSteps {
 public:
  // `targets` are those of all training rows. All must outlive this. `audit` may be null.
  LeaderSteps(TrainingSession& own, const Job& job, const Targets& targets, LabelLeakageTest* audit)
      : own_(own), job_(job), targets_(targets), audit_(audit) {}

  absl::StatusOr<StepResult> Run(const Step& step, TrainingProgress& course);

 private:
  // A step's tensors, in the order in which the cuts merge.
  struct Merged {
    // As they arrived.
    std::vector<at::Tensor> cuts;
    // What DropPartners gave.
    std::vector<at::Tensor> kept;
    std::vector<at::Tensor> errors;
  };

  at::Tensor ProtectedGradient(size_t partner, const Merged& merged, const at::Tensor& labels,
                               int64_t step) const;
  absl::Status SendGradients(const Step& step, const Key& key, const Merged& merged,
                             const at::Tensor& labels, const v1::Batch& facts);

  TrainingSession& own_;
  const Job& job_;
  const Targets& targets_;
  LabelLeakageTest* audit_;
};

// Holds a partner's passes in flight. The updates that follow an epoch's last cut are ones that the
// top model has not adapted to, and they would spoil its scores. So between epochs, the part has
// the parameters that made that cut, and keeps the later ones aside.
class PartnerSteps {
 public:
  // Both must outlive this. `audit` may be null.
  PartnerSteps(TrainingSession& own, ColumnLeakageTest* audit) : own_(own), audit_(audit) {}

  // Sends cuts until the pipeline is full, then takes this step's error and updates.
  absl::StatusOr<StepResult> Run(const Step& step, const TrainingProgress& course);

 private:
  absl::Status SendNextCut(const Step& step, const TrainingProgress& course);

  TrainingSession& own_;
  ColumnLeakageTest* audit_;
  std::deque<BottomPass> passes_;
  // The next cut's input, gathered while an error was awaited.
  std::optional<Value> gathered_;
  NamedTensors of_last_cut_;
};

}  // namespace cleave
