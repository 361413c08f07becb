// The quotas of the container or service that this process runs in. Each is the smallest of its
// control group and those above it, under either version of cgroups. `root` stands for "/".
#pragma once

#include <cstdint>
#include <optional>

#include "core/base/files.h"

namespace cleave {

// In whole CPUs, and at least 1. Nothing if there is none.
std::optional<int> CpuQuota(const Path& root = "/");

// In bytes, and at most the machine's memory.
int64_t MemoryQuota(const Path& root = "/");

}  // namespace cleave
