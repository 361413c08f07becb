// Formats the result of `evaluate` as text and JSON.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "core/base/document.h"

namespace cleave {

std::string EvaluationText(const v1::EvaluateResponse& found);
Json EvaluationJson(const v1::EvaluateResponse& found);

}  // namespace cleave
