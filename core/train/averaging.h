// `train.average`: an exponential moving average of a part's parameters. It is what gets validated
// and saved, while training continues from the parameters themselves.
#pragma once

#include <cstdint>

#include "core/part/part.h"

namespace cleave {

// Moves `average`, which is as in Part, toward the parameters of `models` after `steps` steps. It
// remembers about two epochs, or the last ninth of all steps so far if that is less.
void UpdateAverage(const NamedModels& models, int64_t steps, int64_t steps_per_epoch,
                   NamedTensors& average);

// Exchanges the parameters with their average, if there is one. No pass may be alive.
void SwapAverage(Part& part);

}  // namespace cleave
