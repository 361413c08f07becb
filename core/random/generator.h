// Seeds LibTorch's own generators from a Key, for code that cannot draw from a Key directly.
#pragma once

#include <mutex>
#include <vector>

#include "ATen/core/Generator.h"

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// A CPU generator whose whole state comes from `key`. Ordinary seeding would use only 32 bits.
at::Generator GeneratorOf(const Key& key);

// While this object lives, LibTorch's global generators for the CPU and for `device` draw from
// `key`. The destructor restores their state. Other threads that want to borrow them wait.
class BorrowedGenerators {
 public:
  BorrowedGenerators(const Key& key, c10::Device device);
  BorrowedGenerators(const BorrowedGenerators&) = delete;
  BorrowedGenerators& operator=(const BorrowedGenerators&) = delete;
  ~BorrowedGenerators();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  std::vector<std::pair<at::Generator, at::Tensor>> states_;
};

}  // namespace cleave
