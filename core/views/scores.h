// Live scores, for programs. predictions_csv.h has them as a table.
#pragma once

#include <string>

#include "cleave/v1/admin.pb.h"
#include "core/base/document.h"

namespace cleave {

// As commands and metrics show it: "ok".
std::string StatusName(v1::RowStatus status);

Json ScoresJson(const v1::ScoreResponse& response);

}  // namespace cleave
