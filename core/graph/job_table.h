// What a job's graph shows, as text and as JSON.
#pragma once

#include <cstdint>
#include <string>

#include "core/job/plan.h"

namespace cleave {

enum class Crosses : uint8_t { kCut, kError };

// The size of a cut of this `width`, or of its error: "16,384 bytes a batch of 256". It is for one
// row in eval mode, and where a batch is all rows. Under Paillier it only says so.
std::string CrossingBytesText(const Job& job, Crosses what, int64_t width, Mode mode);

std::string JobTable(const Job& job, const JobPlan& plan);

// A size that is not known is null.
Json JobTableJson(const Job& job, const JobPlan& plan);

}  // namespace cleave
