// Describes a job's networks and traffic as a text table or as JSON, instead of as a graph.
#pragma once

#include <cstdint>
#include <string>

#include "core/job/plan.h"

namespace cleave {

// What is sent between parties: activations (kCut) or their gradients (kError).
enum class Crosses : uint8_t { kCut, kError };

// The size of activations of this `width`, or of their gradients: "16,384 bytes a batch of 256".
// The size is per row in eval mode, or if a batch is all rows. Under Paillier the text is just
// "Paillier ciphertexts".
std::string CrossingBytesText(const Job& job, Crosses what, int64_t width, Mode mode);

std::string JobTable(const Job& job, const JobPlan& plan);

// A size that is not known is null.
Json JobTableJson(const Job& job, const JobPlan& plan);

}  // namespace cleave
