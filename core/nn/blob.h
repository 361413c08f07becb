// Saves and loads models as one safetensors file. docs/internals/formats.md gives the layout.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/nn/model.h"
#include "core/tensor/safetensors.h"

namespace cleave {

// The newest format. A blob gets the oldest one that can hold it, so that older releases can read
// it.
inline constexpr int64_t kBlobFormat = 2;

// Models by the name that prefixes their tensors: "bottom", "top". A name has no dot.
using NamedModels = std::map<std::string, const Model*>;

struct Blob {
  // On CurrentDevice().
  std::map<std::string, Model> models;
  // The caller's own metadata, such as the preprocessing and the job's id.
  Json facts = Json::object();
  NamedTensors spare;
};

// Encodes all that is needed to resume training: dicts, weights, buffers and optimizer state, with
// a checksum. `spare` are extra tensors to store.
std::string EncodeBlob(const NamedModels& models, const Json& facts = Json::object(),
                       const NamedTensors& spare = {}, int64_t format = 1);

// Rebuilds the models from the blob alone. `bytes` are untrusted. DATA_LOSS: they are truncated or
// altered. FAILED_PRECONDITION: they need a newer release, or a layer that is not registered.
absl::StatusOr<Blob> DecodeBlob(std::string_view bytes);

// Encodes an export: only the weights and buffers, so that they load into PyTorch with strict=True.
// `further` are extra tensors, stored under their own names.
std::string EncodeWeights(const NamedModels& models, const Json& facts = Json::object(),
                          const NamedTensors& further = {}, int64_t format = 1);

// Reads an export, a blob or any other safetensors file of weights.
// INVALID_ARGUMENT: it is not such a file, it is an altered blob, or a value is not finite.
absl::StatusOr<Safetensors> DecodeWeights(std::string_view bytes);

// The tensors whose names start with `model` and a dot, with that prefix removed.
NamedTensors WeightsOf(std::string_view model, const NamedTensors& tensors);
// The reverse of WeightsOf: adds `tensors` to `out` under prefixed names.
void AddPrefixed(std::string_view prefix, const NamedTensors& tensors, NamedTensors& out);

// The facts of a blob or an export; null for any other safetensors file.
Json FactsOf(const Safetensors& file);

enum class Carried : uint8_t { kWeightsOnly, kWeightsAndOptimizer };

// Warm-starts `model` with the weights of `saved`. If both have the same optimizer settings, it
// also copies the optimizer's state and the position in the schedule. If not, the caller should
// tell the user. Fails as Model::Restore does.
absl::StatusOr<Carried> CarryOver(const Model& saved, Model& model);

}  // namespace cleave
