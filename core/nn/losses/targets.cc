#include "core/nn/losses/targets.h"

#include <optional>

#include "ATen/ops/constant_pad_nd.h"
#include "ATen/ops/one_hot.h"

#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

// Whether the two differ only by axes of one after the first.
bool SameButForOnes(at::IntArrayRef left, at::IntArrayRef right) {
  const auto bare = [](at::IntArrayRef shape) {
    Shape kept = shape.slice(1).vec();
    std::erase(kept, 1);
    return kept;
  };
  return !left.empty() && left[0] == right[0] && bare(left) == bare(right);
}

absl::Status LabelsMisfit(const at::Tensor& output, const at::Tensor& labels) {
  return Invalid("labels of shape ", ShapeText(labels.sizes()), " do not suit an output of shape ",
                 ShapeText(output.sizes()), ".");
}

absl::StatusOr<at::Tensor> WholeLabels(const at::Tensor& labels, int64_t least, int64_t classes,
                                       std::optional<int64_t> ignored) {
  at::Tensor indices = labels.to(at::kLong);
  at::Tensor valid = indices.clamp(least, classes - 1).eq(labels);
  if (ignored) valid = valid.logical_or(labels.eq(*ignored));
  if (valid.all().is_nonzero()) return indices;
  return Invalid("a label is not a class index from 0 to ", classes - 1, ".");
}

// One for each row and, if the output has axes after the classes, for each place along those.
absl::StatusOr<at::Tensor> ClassIndices(const at::Tensor& output, const at::Tensor& labels,
                                        std::optional<int64_t> ignored = {}) {
  if (output.dim() < 2) return LabelsMisfit(output, labels);
  const Shape shape = output.select(1, 0).sizes().vec();
  if (!SameButForOnes(labels.sizes(), shape)) return LabelsMisfit(output, labels);
  return WholeLabels(labels.reshape(shape), 0, output.size(1), ignored);
}

absl::StatusOr<at::Tensor> FromClasses(const Loss& loss, const at::Tensor& output,
                                       const at::Tensor& labels) {
  ABSL_ASSIGN_OR_RETURN(at::Tensor indices, ClassIndices(output, labels, loss.ignored_class));
  const int64_t classes = output.size(1);
  if (loss.target == LossTarget::kClass || loss.target == LossTarget::kClassOrShares)
    return indices;
  if (loss.target == LossTarget::kClassList) {
    return at::constant_pad_nd(indices.unsqueeze(1), {0, classes - 1}, -1);
  }
  const at::Tensor hot = at::one_hot(indices, classes).movedim(-1, 1).to(output.scalar_type());
  if (loss.target == LossTarget::kSigns) return hot.mul(2).sub(1);
  // The logarithm of 0 has to be finite, or 0 times it would not be 0.
  return loss.target == LossTarget::kLogShares ? hot.sub(1).mul(1e4) : hot;
}

absl::StatusOr<at::Tensor> FromValues(const Loss& loss, const at::Tensor& output,
                                      const at::Tensor& labels) {
  if (loss.target == LossTarget::kClassList) return WholeLabels(labels, -1, output.size(-1), {});
  at::Tensor values = labels.to(output.scalar_type());
  if (loss.target == LossTarget::kValues || loss.target == LossTarget::kLogShares) return values;
  if (loss.target == LossTarget::kSigns) return values.gt(0).to(values.scalar_type()).mul(2).sub(1);
  if (values.clamp(0, 1).equal(values)) return values;
  return Invalid("a label is not from 0 to 1.");
}

}  // namespace

absl::StatusOr<at::Tensor> TargetFor(const Loss& loss, const at::Tensor& output,
                                     const at::Tensor& labels) {
  const int64_t width = output.dim() < 2 ? 1 : output.size(1);
  if (loss.weighted_classes != 0 && loss.weighted_classes != width) {
    return Invalid("it has ", Counted(loss.weighted_classes, "weight"), ", but the output has ",
                   Counted(width, "value"), " a row.");
  }
  const at::Tensor near = labels.detach().to(output.device());
  const bool by_class = loss.target == LossTarget::kClass ||
                        (loss.target == LossTarget::kClassOrShares && width == 1);
  if (!by_class && SameButForOnes(labels.sizes(), output.sizes())) {
    return FromValues(loss, output, near.reshape(output.sizes()));
  }
  if (loss.target == LossTarget::kValues) return LabelsMisfit(output, labels);
  return FromClasses(loss, output, near);
}

}  // namespace cleave
