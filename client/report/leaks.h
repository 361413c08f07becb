// The section of a report that shows what can be inferred from the data that this party sent.
#pragma once

#include "cleave/v1/job.pb.h"
#include "client/report/html.h"

namespace cleave {

// Nothing for a job without partners.
Html LeakSection(const v1::Job& job);

}  // namespace cleave
