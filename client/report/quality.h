// The sections of a leader's report that say how good its model is.
#pragma once

#include <string>

#include "cleave/v1/job.pb.h"
#include "client/report/html.h"

namespace cleave {

// "AUC" for auc.
std::string MetricTitle(const std::string& name);

Html Headlines(const v1::Job& job);
Html GainSection(const v1::Job& job);
Html QualitySection(const v1::Job& job);
Html LearningSection(const v1::Job& job);
Html PartialSection(const v1::Job& job);

}  // namespace cleave
