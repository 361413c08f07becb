// Where the time of a model's training steps went, and what would shorten it.
#pragma once

#include "cleave/v1/job.pb.h"
#include "core/protocol/course.h"
#include "core/protocol/setup.h"

namespace cleave {

// Empty unless most of the `seconds` of `steps` went to the `network`, and enough of them to
// matter.
std::string NetworkAdvice(double seconds, double network, int64_t steps, const Pace& pace,
                          int64_t steps_per_epoch, Cipher cipher = Cipher::kNone);

v1::Timing TimingOf(const std::string& self, const Prepared& own, const Course& course);

}  // namespace cleave
