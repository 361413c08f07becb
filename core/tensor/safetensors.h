// The safetensors file format: an 8-byte header length, a JSON header, then the tensors' bytes.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/tensor/tensor.h"

namespace cleave {

struct Safetensors {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;
};

// Equal contents give equal bytes.
std::string EncodeSafetensors(const Safetensors& contents);

// `bytes` are untrusted. INVALID_ARGUMENT: they are not one whole safetensors file.
absl::StatusOr<Safetensors> DecodeSafetensors(std::string_view bytes);

}  // namespace cleave
