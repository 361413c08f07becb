// How the parties' cuts become the top model's input, and how its error goes back to each.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/tensor/tensor.h"

namespace cleave {

enum class MergeKind : uint8_t { kConcat, kSum, kMean };

struct NamedMerge {
  std::string_view name;
  MergeKind kind;
};
inline constexpr NamedMerge kMerges[] = {
    {"concat", MergeKind::kConcat},
    {"sum", MergeKind::kSum},
    {"mean", MergeKind::kMean},
};

inline std::string_view MergeName(MergeKind kind) {
  return kMerges[static_cast<size_t>(kind)].name;
}

// `cuts` are [N, width] each, with one width unless they are concatenated.
at::Tensor Merge(MergeKind kind, std::span<const at::Tensor> cuts);

// The gradient of each of those cuts, given the gradient of what Merge made of them.
std::vector<at::Tensor> MergeBackward(MergeKind kind, std::span<const at::Tensor> cuts,
                                      const at::Tensor& gradient);

}  // namespace cleave
