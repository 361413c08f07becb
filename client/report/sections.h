// The sections of a report that come from the job's record alone, and so need no LibTorch. The
// console shows them too. `job` has made a model, and has its epochs.
#pragma once

#include "cleave/v1/job.pb.h"
#include "client/report/html.h"

namespace cleave {

// The headline figures, the partners' worth, quality, importance, leakage and the overlap.
Html ResultSections(const v1::Job& job);

Html CostSection(const v1::Job& job);
Html DataSection(const v1::Job& job);

}  // namespace cleave
