// Formats how many of a table's rows were matched, left out and split, as text and JSON.

#pragma once

#include <string>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

// One line for the rows in use, and one for the rows that are not used.
std::string OverlapText(const v1::Rows& rows);

// Counts of the rows read, of the unused rows by reason, and of the ids shared with each partner.
Json OverlapJson(const v1::Rows& rows);

// How many of the rows in use are in each part of the split.
std::string SplitText(const v1::Rows& rows);
Json SplitJson(const v1::Rows& rows);

}  // namespace cleave
