// The training steps, for each role. Every partner sends its cut and gets back the loss's gradient
// for it. In float16 all then agree whether a gradient overflowed, and if so, all skip the update.
// A pipeline cannot wait for that, so there only the top model's overflow reaches other parties.
#pragma once

#include <deque>
#include <optional>

#include "core/protocol/course.h"
#include "core/protocol/link.h"
#include "core/protocol/setup.h"
#include "core/protocol/supervision.h"

namespace cleave {

struct Step {
  // From 0, over all epochs.
  int64_t number;
  // Positions among the training rows: this step's, then those of the rest of its epoch.
  std::span<const at::Tensor> batches;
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

// `targets` are those of all training rows. A null among `partners` is absent.
absl::StatusOr<StepResult> LeaderStep(Links partners, Prepared& own, const Targets& targets,
                                      const std::optional<Selector>& selector, const Step& step,
                                      Course& course);

// Holds a partner's passes in flight. The updates that follow an epoch's last cut are ones that the
// top model has not adapted to, and they would spoil its scores. So between epochs, the part has
// the parameters that made that cut, and keeps the later ones aside.
class PartnerSteps {
 public:
  // Both must outlive this.
  PartnerSteps(Link& leader, Prepared& own) : leader_(leader), own_(own) {}

  // Sends cuts until the pipeline is full, then takes this step's error and updates.
  absl::StatusOr<StepResult> Run(const Step& step, const Course& course);

 private:
  absl::Status SendNextCut(const Step& step, const Course& course);

  Link& leader_;
  Prepared& own_;
  std::deque<BottomPass> passes_;
  // The next cut's input, gathered while an error was awaited.
  std::optional<Value> gathered_;
  NamedTensors of_last_cut_;
};

}  // namespace cleave
