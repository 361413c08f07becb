// Converts between tensor element types and their names.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "c10/core/ScalarType.h"

namespace cleave {

// "float32", "int64", "bool"... LibTorch computes with neither uint16 nor uint32, so they widen
// to int32 and int64. INVALID_ARGUMENT for any other name.
absl::StatusOr<c10::ScalarType> DtypeFromName(std::string_view name);
std::string_view DtypeName(c10::ScalarType dtype);

// The dtype in which tensors hold values of `dtype`: a wider one for uint16 and uint32.
c10::ScalarType Widened(c10::ScalarType dtype);

// The codes of the safetensors format: "F32", "I64", "BOOL"... These do not widen.
absl::StatusOr<c10::ScalarType> DtypeFromCode(std::string_view code);
std::string_view DtypeCode(c10::ScalarType dtype);

}  // namespace cleave
