// Learning-rate schedules, from dicts such as {scheduler: StepLR, step_size: 3}. Names, arguments
// and defaults are those of torch.optim.lr_scheduler. A schedule has no state: it is a function of
// the step.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/nn/usage.h"

namespace cleave {

// The length of training, for schedules that count epochs or need the total number of steps.
struct Horizon {
  int64_t steps_per_epoch = 1;
  // Negative if it is not known.
  int64_t steps = -1;
};

struct Elapsed {
  int64_t steps = 0;
  int64_t epochs = 0;
};

struct LrSchedule {
  // The learning rate after `done` out of `total`, given the optimizer's `base` rate.
  double Rate(double base, Elapsed done, Elapsed total) const;

  // Each stage takes the previous stage's rate, the epochs or steps done, and their total.
  struct Stage {
    std::function<double(double rate, int64_t done, int64_t total)> apply;
    bool by_epoch;
  };
  std::vector<Stage> stages;
  bool needs_horizon = false;
};

// Reads the `schedule` of an optimizer's `args`: one dict, or a list that is applied in its order.
LrSchedule ReadLrSchedule(Fields& args);

std::vector<Usage> SchedulerUsages();

}  // namespace cleave
