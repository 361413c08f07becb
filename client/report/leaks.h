// A report's section on what left this party, and what can be told from it.
#pragma once

#include "cleave/v1/job.pb.h"
#include "client/report/html.h"

namespace cleave {

// Nothing for a job without partners.
Html LeakSection(const v1::Job& job);

}  // namespace cleave
