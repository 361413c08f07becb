// Memory for tables. Up to a budget it is ordinary memory. Beyond that it is mapped from nameless
// files, which the system pages in and out, and removes once they are unused or the process ends.
// Safe from any thread. Copies share one budget.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

#include "core/base/files.h"

namespace cleave {

// glibc keeps what has been freed, which adds to the next peak.
void ReturnFreedMemory();

class MemoryBudget {
 public:
  struct Region {
    // Zeros, aligned to a page.
    std::shared_ptr<std::byte> bytes;
    bool on_disk;
  };

  // Without a limit.
  MemoryBudget();
  // The files go in `folder`.
  MemoryBudget(int64_t bytes, Path folder);

  // RESOURCE_EXHAUSTED: there is no room, in memory or on the disk.
  absl::StatusOr<Region> Allocate(size_t size) const;

 private:
  std::shared_ptr<std::atomic<int64_t>> left_;
  Path folder_;
};

}  // namespace cleave
