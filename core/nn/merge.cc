#include "core/nn/merge.h"

#include "ATen/ops/cat.h"

namespace cleave {

at::Tensor Merge(MergeKind kind, std::span<const at::Tensor> cuts, int64_t axis) {
  if (kind == MergeKind::kConcat) return at::cat(at::TensorList(cuts.data(), cuts.size()), axis);
  at::Tensor sum = cuts[0];
  for (const at::Tensor& cut : cuts.subspan(1)) sum = sum.add(cut);
  return kind == MergeKind::kSum ? sum : sum.div(std::ssize(cuts));
}

std::vector<at::Tensor> MergeBackward(MergeKind kind, std::span<const at::Tensor> cuts,
                                      const at::Tensor& gradient) {
  if (kind == MergeKind::kConcat) {
    Shape widths;
    for (const at::Tensor& cut : cuts) widths.push_back(cut.size(1));
    return gradient.split_with_sizes(widths, 1);
  }
  return std::vector(cuts.size(),
                     kind == MergeKind::kSum ? gradient : gradient.div(std::ssize(cuts)));
}

}  // namespace cleave
