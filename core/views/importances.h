// Formats the importance of a model's columns and parties, for `explain`.
#pragma once

#include <string>

#include "absl/status/status.h"

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

// FAILED_PRECONDITION: the job has no importances. The message says why.
absl::Status CheckHasImportances(const v1::Job& job);

// A sentence that says what the figures are.
std::string ImportancesMeaning(const v1::Job& job);

std::string ImportancesText(const v1::Job& job);
Json ImportancesJson(const v1::Job& job);

}  // namespace cleave
