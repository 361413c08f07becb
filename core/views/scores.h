// Formats live scores as JSON. predictions_csv.h formats predictions as CSV.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "core/base/document.h"

namespace cleave {

// The name of `status` in commands and metrics, such as "ok".
std::string StatusName(v1::RowStatus status);

Json ScoresJson(const v1::ScoreResponse& response);

}  // namespace cleave
