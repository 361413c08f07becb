// LibTorch's own generators, driven by a key, for code that cannot take its draws from one.
#pragma once

#include <mutex>
#include <vector>

#include "ATen/core/Generator.h"

#include "core/base/key.h"
#include "core/tensor/tensor.h"

namespace cleave {

// A CPU generator whose whole state comes from `key`. Seeding would use only 32 bits of it.
at::Generator GeneratorOf(const Key& key);

// While it lives, LibTorch's global generators of the CPU and of `device` draw from `key`. Then
// they are as they were. Other threads that borrow them wait.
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
