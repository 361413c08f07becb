#include "core/tensor/tensor.h"

#include <algorithm>
#include <cmath>

#include "ATen/Context.h"
#include "ATen/Parallel.h"
#include "ATen/ops/empty.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"

#include "core/tensor/kernels.h"

namespace cleave {

std::optional<int64_t> AxisOf(int64_t size, at::IntArrayRef shape) {
  const auto* const found = std::ranges::find(shape, size);
  if (found == shape.end()) return std::nullopt;
  return found - shape.begin();
}

std::string ShapeText(at::IntArrayRef shape) {
  const auto dimension = [](std::string* out, int64_t size) {
    if (size == kBatch || size == kSteps) {
      *out += size == kBatch ? "N" : "T";
    } else {
      *out += size == kUnknown ? "?" : absl::StrCat(size);
    }
  };
  return absl::StrCat("[", absl::StrJoin(shape, ", ", dimension), "]");
}

double KnownElements(at::IntArrayRef shape) {
  double elements = 1;
  for (const int64_t size : shape) {
    if (IsKnown(size)) elements *= static_cast<double>(size);
  }
  return elements;
}

bool IsPlain(const at::Tensor& tensor) {
  return tensor.defined() && tensor.is_cpu() && tensor.scalar_type() == at::kFloat &&
         tensor.layout() == at::kStrided && tensor.is_contiguous();
}

at::Tensor Plain(const at::Tensor& tensor) {
  return IsPlain(tensor) ? tensor : tensor.to(at::kCPU, at::kFloat).contiguous();
}

at::Tensor EmptyPlain(at::IntArrayRef shape) { return at::empty(shape, at::kFloat); }

bool AllFinite(const at::Tensor& tensor) {
  if (IsPlain(tensor)) return kernels::AllFinite(PlainValues(tensor));
  return std::isfinite(tensor.detach().sum().item<double>());
}

at::Tensor IndexTensor(at::IntArrayRef values) {
  at::Tensor tensor = at::empty({std::ssize(values)}, at::kLong);
  std::ranges::copy(values, tensor.data_ptr<int64_t>());
  return tensor;
}

void UseComputeThreads(int count) {
  // The setting is per thread in OpenMP and MKL, but LibTorch also updates state that all share.
  static constinit absl::Mutex mutex(absl::kConstInit);
  const absl::MutexLock lock(mutex);
  // Otherwise a thread's first parallel loop would take the count that any thread set last.
  at::internal::lazy_init_num_threads();
  at::set_num_threads(count);
}

void FlushDenormals() { at::Context::setFlushDenormal(true); }

}  // namespace cleave
