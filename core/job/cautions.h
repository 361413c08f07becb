// Warnings about what a job leaves exposed, for whoever is about to run it.
#pragma once

#include <string>
#include <vector>

#include "core/job/job.h"

namespace cleave {

// The warnings that apply to any party of the job.
std::vector<std::string> Cautions(const Encryption& encryption);

// The warnings for the job's leader.
std::vector<std::string> Cautions(const Job& job);

}  // namespace cleave
