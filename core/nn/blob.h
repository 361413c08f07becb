// Models as one safetensors file. docs/formats.md gives the layout.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/nn/model.h"

namespace cleave {

inline constexpr int64_t kBlobFormat = 1;

// Models by the name that prefixes their tensors: "bottom", "top".
using NamedModels = std::map<std::string, const Model*>;

struct Blob {
  std::map<std::string, Model> models;
  // The caller's own facts, such as the preprocessing and the job's id.
  Json facts = Json::object();
};

// Everything that training goes on from: dicts, weights, buffers, optimizer state and a checksum.
std::string EncodeBlob(const NamedModels& models, const Json& facts);

// `bytes` are untrusted. DATA_LOSS: they are cut short or altered. FAILED_PRECONDITION: a newer
// release wrote them.
absl::StatusOr<Blob> DecodeBlob(std::string_view bytes);

// EncodeBlob without optimizer state, so that it loads into PyTorch with strict=True.
std::string EncodeWeights(const NamedModels& models, const Json& facts);

}  // namespace cleave
