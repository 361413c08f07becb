// Formats the results of a job's leakage test, and its privacy budgets, as text and JSON.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

// One line on the worst leaks. Empty if the job has no leakage results, as when nothing was sent.
std::string LeakageLine(const v1::Job& job);

// A sentence for each finding, and for each differential-privacy budget.
std::vector<std::string> LeakageSentences(const v1::Job& job);

// Adds the keys `cautions`, `leakage` and `cut_privacy`, each only if the job has data for it.
void AddLeakage(const v1::Job& job, Json& json);

// Adds a partner's findings to the leader's record, for someone who owns both.
void MergeLeakage(const v1::Job& partners, v1::Job& leaders);

}  // namespace cleave
