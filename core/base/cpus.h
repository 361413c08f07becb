// The CPU quota of the container or service that this process runs in.
#pragma once

#include <optional>

#include "core/base/files.h"

namespace cleave {

// The smallest quota of this process's control group and those above it, in whole CPUs and at least
// 1, under either version of cgroups. Nothing if there is none. `root` stands for "/".
std::optional<int> CpuQuota(const Path& root = "/");

}  // namespace cleave
