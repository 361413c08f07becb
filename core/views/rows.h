// What became of a table's rows, for people and for programs.

#pragma once

#include <string>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

// The rows in use and the others, a line each.
std::string OverlapText(const v1::Rows& rows);

// The rows that were read, those not in use by their reason, and the partners' shares.
Json OverlapJson(const v1::Rows& rows);

// The rows in use, and on each side of the split.
std::string SplitText(const v1::Rows& rows);
Json SplitJson(const v1::Rows& rows);

}  // namespace cleave
