// What `cut_noise` spends of a row's privacy in one job.
#pragma once

#include <cstdint>

#include "cleave/v1/job.pb.h"
#include "core/job/assignment.h"
#include "core/train/split/split.h"

namespace cleave {

// Adds the job's model of that `round`, which trains on `split`, for the row whose cut leaves most
// often. A round counts once, however often it resumes. It leaves `total_epsilon` as it is.
void Charge(const Assignment& assignment, int64_t round, const Split& split, v1::CutBudget& budget);

}  // namespace cleave
