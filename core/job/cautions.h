// What a job leaves exposed, in words for whoever is about to run it.
#pragma once

#include <string>
#include <vector>

#include "core/job/job.h"

namespace cleave {

// For any of its parties.
std::vector<std::string> Cautions(const Encryption& encryption);

// For its leader.
std::vector<std::string> Cautions(const Job& job);

}  // namespace cleave
