// The tensor type, and shapes that may have unknown dimensions.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ATen/core/Tensor.h"

namespace cleave {

using Shape = std::vector<int64_t>;
using NamedTensors = std::map<std::string, at::Tensor>;

// A dimension whose size is not known yet, such as the batch.
inline constexpr int64_t kUnknown = -1;

// "[?, 16]".
std::string ShapeText(at::IntArrayRef shape);

// The product of the known dimensions. It is a double so that it cannot overflow.
double KnownElements(at::IntArrayRef shape);

// False if `tensor` holds a NaN or an infinity, or values whose sum overflows.
bool AllFinite(const at::Tensor& tensor);

// A one-dimensional int64 copy of `values`.
at::Tensor IndexTensor(at::IntArrayRef values);

// Sets how many threads LibTorch uses for the calling thread's work. Results repeat bit for bit
// only at the same count.
void UseComputeThreads(int count);

}  // namespace cleave
