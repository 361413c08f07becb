// A setting that can be replaced while other threads read it.
#pragma once

#include <atomic>
#include <list>
#include <utility>

#include "core/base/guarded.h"

namespace cleave {

template <typename T>
class Reloadable {
 public:
  explicit Reloadable(T value) { Set(std::move(value)); }

  // The reference stays valid after a Set, because earlier values are kept.
  const T& Get() const { return *current_; }

  void Set(T value) {
    values_.With([&](std::list<T>& all) { current_ = &all.emplace_back(std::move(value)); });
  }

 private:
  Guarded<std::list<T>> values_;
  std::atomic<const T*> current_ = nullptr;
};

}  // namespace cleave
