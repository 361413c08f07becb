// The report's section on what moves the model's scores.
#pragma once

#include "cleave/v1/job.pb.h"
#include "client/report/html.h"

namespace cleave {

// Nothing for a job without importances.
Html ImportanceSection(const v1::Job& job);

}  // namespace cleave
