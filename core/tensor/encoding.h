// A tensor's elements as bytes: row-major, little-endian and exact.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/tensor/tensor.h"

namespace cleave {

void AppendBytes(const at::Tensor& tensor, std::string& out);

// Copies untrusted `bytes` into a new CPU tensor of Widened(`dtype`).
// INVALID_ARGUMENT: they do not fit the shape.
absl::StatusOr<at::Tensor> TensorFromBytes(c10::ScalarType dtype, at::IntArrayRef shape,
                                           std::string_view bytes);

}  // namespace cleave
