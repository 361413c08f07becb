// What a job leaked, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

// One line on the worst of it. Empty if nothing crossed.
std::string LeakageLine(const v1::Job& job);

// A sentence for each finding, and for each budget.
std::vector<std::string> LeakageSentences(const v1::Job& job);

// Adds those that the job has of `cautions`, `leakage` and `cut_privacy`.
void AddLeakage(const v1::Job& job, Json& json);

// Adds a partner's findings to the leader's record, for someone who owns both.
void MergeLeakage(const v1::Job& partners, v1::Job& leaders);

}  // namespace cleave
