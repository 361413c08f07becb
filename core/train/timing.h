// Where the time of a model's training steps went, and what would shorten it.
#pragma once

#include "cleave/v1/job.pb.h"
#include "core/checkpoint/training_progress.h"
#include "core/train/setup.h"

namespace cleave {

// Empty unless most of the `seconds` of `steps` went to the `network`, and enough of them to
// matter.
std::string NetworkAdvice(double seconds, double network, int64_t steps, const PipelineConfig& pace,
                          int64_t steps_per_epoch, Cipher cipher = {});

v1::Timing TimingOf(const std::string& self, const TrainingSession& own,
                    const TrainingProgress& course);

}  // namespace cleave
