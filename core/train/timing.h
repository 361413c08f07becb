// Where the time of a model's training steps went, and what would shorten it.
#pragma once

#include "cleave/v1/job.pb.h"
#include "core/checkpoint/training_progress.h"
#include "core/train/setup.h"

namespace cleave {

// Says which setting to change. Empty unless `network` is at least half of the `seconds` that the
// `steps` took, and long enough to matter.
std::string NetworkAdvice(double seconds, double network, int64_t steps,
                          const PipelineConfig& pipeline, int64_t steps_per_epoch,
                          Cipher cipher = {});

v1::Timing TimingOf(const std::string& self, const TrainingSession& own,
                    const TrainingProgress& progress);

}  // namespace cleave
