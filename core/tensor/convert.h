// Converts between C++ or JSON values and tensors. A new tensor is a copy, on CurrentDevice().
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

#include "core/base/document.h"
#include "core/tensor/tensor.h"

namespace cleave {

// From a scalar or nested lists: ToTensor(2.5), ToTensor({{1, 2}, {3, 4}}). Without a `dtype`, it
// is the first of bool, int32, int64 and float32 that suits every value.
// INVALID_ARGUMENT: the lists are ragged, hold other things, or hold a value that does not fit.
absl::StatusOr<at::Tensor> ToTensor(const Json& values, std::optional<std::string_view> dtype = {});

// Stacks tensors of one shape, in the dtype that they promote to.
absl::StatusOr<at::Tensor> Stack(at::TensorList tensors);

// From elements in row-major order. INVALID_ARGUMENT: their number does not fit `shape`.
absl::StatusOr<at::Tensor> FromBuffer(std::span<const std::byte> bytes, c10::ScalarType dtype,
                                      at::IntArrayRef shape);

template <typename T>
absl::StatusOr<at::Tensor> FromBuffer(std::span<const T> values, at::IntArrayRef shape) {
  return FromBuffer(std::as_bytes(values), c10::CppTypeToScalarType<T>::value, shape);
}

// Converts `tensor` to `dtype`, differentiably. INVALID_ARGUMENT: there is no such dtype.
absl::StatusOr<at::Tensor> Cast(const at::Tensor& tensor, std::string_view dtype);

// The elements as T, in row-major order.
template <typename T>
std::vector<T> ToHost(const at::Tensor& tensor) {
  const at::Tensor flat = tensor.detach().cpu().to(c10::CppTypeToScalarType<T>::value).contiguous();
  const auto* const start = static_cast<const T*>(flat.const_data_ptr());
  return {start, start + flat.numel()};
}

}  // namespace cleave
