#include "core/tensor/allocator.h"

#include <new>

#include "c10/core/CPUAllocator.h"
#include "c10/util/Exception.h"

namespace cleave {
namespace {

class BadAllocAllocator final : public c10::Allocator {
 public:
  c10::DataPtr allocate(size_t bytes) override {
    try {
      return inner_.allocate(bytes);
    } catch (const c10::Error&) {
      throw std::bad_alloc();
    }
  }

  c10::DeleterFnPtr raw_deleter() const override { return inner_.raw_deleter(); }

  void copy_data(void* to, const void* from, size_t bytes) const override {
    inner_.copy_data(to, from, bytes);
  }

 private:
  c10::Allocator& inner_ = *c10::GetCPUAllocator();
};

}  // namespace

void ThrowBadAllocForTensors() {
  static BadAllocAllocator allocator;
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
}

}  // namespace cleave
