// Formats what `doctor` found about a peer, as text and JSON.
#pragma once

#include <string>
#include <vector>

#include "cleave/v1/admin.pb.h"
#include "core/base/document.h"

namespace cleave {

std::string DiagnosisText(const v1::Diagnosis& diagnosis);
// Adds an object for each step to `list`.
void AddDiagnosis(const v1::Diagnosis& diagnosis, Json& list);
// A few words for each step that failed.
std::vector<std::string> FailedSteps(const v1::Diagnosis& diagnosis);

}  // namespace cleave
