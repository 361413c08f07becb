// Merges several tensors into one: the parties' activations, or the outputs of parallel branches.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/tensor/tensor.h"

namespace cleave {

// The interactive merge has weights, and so is a model of its own: the layer InteractiveLayer.
enum class MergeKind : uint8_t { kConcat, kSum, kMean, kInteractive };

struct NamedMerge {
  std::string_view name;
  MergeKind kind;
};
inline constexpr NamedMerge kMerges[] = {
    {"concat", MergeKind::kConcat},
    {"sum", MergeKind::kSum},
    {"mean", MergeKind::kMean},
    {"interactive", MergeKind::kInteractive},
};

inline std::string_view MergeName(MergeKind kind) {
  return kMerges[static_cast<size_t>(kind)].name;
}

// For the kinds without weights. The tensors in `cuts` must have the same shape, except along
// `axis` when they are concatenated.
at::Tensor Merge(MergeKind kind, std::span<const at::Tensor> cuts, int64_t axis = 1);

// The gradient of each of the [N, width] tensors in `cuts`, given the gradient of Merge's result.
std::vector<at::Tensor> MergeBackward(MergeKind kind, std::span<const at::Tensor> cuts,
                                      const at::Tensor& gradient);

}  // namespace cleave
