// Models as one safetensors file. docs/formats.md gives the layout.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

#include "core/nn/model.h"
#include "core/tensor/safetensors.h"

namespace cleave {

inline constexpr int64_t kBlobFormat = 1;

// Models by the name that prefixes their tensors: "bottom", "top". A name has no dot.
using NamedModels = std::map<std::string, const Model*>;

struct Blob {
  // On CurrentDevice().
  std::map<std::string, Model> models;
  // The caller's own facts, such as the preprocessing and the job's id.
  Json facts = Json::object();
  NamedTensors spare;
};

// Everything that training goes on from: dicts, weights, buffers, optimizer state and a checksum.
// `spare` are further tensors to keep.
std::string EncodeBlob(const NamedModels& models, const Json& facts = Json::object(),
                       const NamedTensors& spare = {});

// Rebuilds the models from the blob alone. `bytes` are untrusted. DATA_LOSS: they are cut short or
// altered. FAILED_PRECONDITION: they need a newer release, or a layer that is not registered.
absl::StatusOr<Blob> DecodeBlob(std::string_view bytes);

// The weights and buffers alone, so that they load into PyTorch with strict=True.
// `further` tensors keep their names.
std::string EncodeWeights(const NamedModels& models, const Json& facts = Json::object(),
                          const NamedTensors& further = {});

// Reads an export, a blob or any other safetensors file of weights.
// INVALID_ARGUMENT: it is none, it is an altered blob, or a value is not finite.
absl::StatusOr<Safetensors> DecodeWeights(std::string_view bytes);

// The tensors of a file whose names start with `model` and a dot, without that start.
NamedTensors WeightsOf(std::string_view model, const NamedTensors& tensors);
// The reverse.
void AddPrefixed(std::string_view prefix, const NamedTensors& tensors, NamedTensors& out);

// The facts of a blob or an export; null for any other safetensors file.
Json FactsOf(const Safetensors& file);

enum class Carried : uint8_t { kWeightsOnly, kWeightsAndOptimizer };

// Gives `model` the weights of `saved`, and if both have the same optimizer settings, its
// optimizer's state and its place in the schedule too. Tell the user when they do not. Fails as
// Model::Restore does.
absl::StatusOr<Carried> CarryOver(const Model& saved, Model& model);

}  // namespace cleave
