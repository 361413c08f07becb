// The tensor type, and shapes that may have unknown dimensions.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ATen/core/Tensor.h"

namespace cleave {

using Shape = std::vector<int64_t>;
using NamedTensors = std::map<std::string, at::Tensor>;

// Dimensions whose size a plan does not know: the rows of a batch, the steps of padded sequences,
// and any other, such as the width of a table that is yet to be read.
inline constexpr int64_t kUnknown = -1;
inline constexpr int64_t kBatch = -2;
inline constexpr int64_t kSteps = -3;

inline bool IsKnown(int64_t size) { return size >= 0; }

// The position of kBatch or kSteps in `shape`.
std::optional<int64_t> AxisOf(int64_t size, at::IntArrayRef shape);

// "[N, T, ?, 16]", for kBatch, kSteps and kUnknown.
std::string ShapeText(at::IntArrayRef shape);

// The product of the known dimensions. It is a double so that it cannot overflow.
double KnownElements(at::IntArrayRef shape);

// A tensor is "plain" if it is float32, contiguous and on the CPU, as kernels.h requires.
bool IsPlain(const at::Tensor& tensor);

// The tensor itself if it is plain, and else a plain copy.
at::Tensor Plain(const at::Tensor& tensor);

// The values of a tensor that is plain.
inline std::span<float> PlainValues(const at::Tensor& tensor) {
  return {tensor.data_ptr<float>(), static_cast<size_t>(tensor.numel())};
}

// An uninitialized plain tensor.
at::Tensor EmptyPlain(at::IntArrayRef shape);

// False if `tensor` holds a NaN or an infinity, and perhaps if the sum of its values overflows.
bool AllFinite(const at::Tensor& tensor);

// A one-dimensional int64 copy of `values`.
at::Tensor IndexTensor(at::IntArrayRef values);

// Sets how many threads LibTorch uses for the calling thread's work. Results repeat bit for bit
// only at the same count.
void UseComputeThreads(int count);

// Makes the calling thread, and threads that it starts, treat numbers below 1e-38 as 0. Processors
// are many times slower on such denormals, and an optimizer's state decays into them.
void FlushDenormals();

}  // namespace cleave
