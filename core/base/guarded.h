// A value with its own mutex, which can only be accessed while that mutex is held.
#pragma once

#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"

namespace cleave {

template <typename T>
class Guarded {
 public:
  Guarded() = default;
  explicit Guarded(T value) : value_(std::move(value)) {}

  // Calls `use` with the value while holding the lock, and returns a copy of its result.
  template <typename Use>
  auto With(const Use& use) {
    const absl::MutexLock lock(mutex_);
    return use(value_);
  }

  T Copy() const {
    const absl::MutexLock lock(mutex_);
    return value_;
  }

 private:
  mutable absl::Mutex mutex_;
  T value_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
