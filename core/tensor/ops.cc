#include "core/tensor/ops.h"

#include <algorithm>
#include <iterator>

#include "ATen/functorch/BatchedTensorImpl.h"
#include "ATen/functorch/DynamicLayer.h"
#include "ATen/ops/zeros.h"
#include "absl/cleanup/cleanup.h"
#include "torch/csrc/autograd/autograd.h"
#include "torch/csrc/autograd/custom_function.h"

#include "core/base/status.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> PutSlices(const at::Tensor& x, const at::Tensor& indices,
                                     const at::Tensor& values, bool accumulate) {
  const int64_t axes = indices.dim() == 0 ? 0 : indices.size(-1);
  if (!c10::isIntegralType(indices.scalar_type(), false) || axes < 1 || axes > x.dim()) {
    return Invalid("indices must be whole numbers, in rows of 1 to ", x.dim(), ".");
  }
  Shape needed = indices.sizes().slice(0, indices.dim() - 1).vec();
  needed.insert(needed.end(), x.sizes().begin() + axes, x.sizes().end());
  if (values.sizes() != needed) {
    return Invalid("these indices need values of shape ", ShapeText(needed), ", but got ",
                   ShapeText(values.sizes()), ".");
  }
  const at::Tensor rows = indices.to(x.device(), at::kLong);
  const at::Tensor sizes = IndexTensor(x.sizes().slice(0, axes)).to(x.device());
  if (rows.ge(sizes).logical_or(rows.lt(sizes.neg())).any().is_nonzero()) {
    return Invalid("an index is outside the shape ", ShapeText(x.sizes()), ".");
  }
  const c10::List<std::optional<at::Tensor>> by_axis;
  for (const at::Tensor& column : rows.unbind(-1)) by_axis.push_back(column);
  return x.index_put(by_axis, values.to(x.options()), accumulate);
}

struct StoredBackward : torch::CustomClassHolder {
  std::function<Tensors(const Tensors&)> run;
};

struct CustomFunction : torch::autograd::Function<CustomFunction> {
  static Tensors forward(torch::autograd::AutogradContext* context, at::TensorList inputs,
                         const std::function<WithGradient(const Tensors&)>& function) {
    WithGradient result = function(inputs.vec());
    const auto stored = c10::make_intrusive<StoredBackward>();
    stored->run = std::move(result.backward);
    context->saved_data["backward"] = c10::IValue::make_capsule(stored);
    return result.outputs;
  }

  static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& gradients) {
    const auto stored = context->saved_data["backward"].toCapsule();
    Tensors found = static_cast<StoredBackward&>(*stored).run(gradients);
    found.emplace_back();  // For `function`, which counts as an input.
    return found;
  }
};

}  // namespace

absl::StatusOr<at::Tensor> Scatter(const at::Tensor& indices, const at::Tensor& values,
                                   at::IntArrayRef shape) {
  if (!std::ranges::all_of(shape, IsKnown)) return Invalid("Scatter: a size is negative.");
  return At("Scatter", PutSlices(at::zeros(shape, values.options()), indices, values, true));
}

absl::StatusOr<at::Tensor> ScatterUpdate(const at::Tensor& x, const at::Tensor& indices,
                                         const at::Tensor& updates) {
  return At("ScatterUpdate", PutSlices(x, indices, updates, false));
}

absl::StatusOr<at::Tensor> Slice(const at::Tensor& x, at::IntArrayRef start,
                                 at::IntArrayRef shape) {
  at::Tensor block = x;
  bool fits = std::ssize(start) == x.dim() && std::ssize(shape) == x.dim();
  for (int64_t axis = 0; fits && axis < x.dim(); ++axis) {
    const int64_t room = start[axis] < 0 ? -1 : x.size(axis) - start[axis];
    const int64_t size = shape[axis] == -1 ? room : shape[axis];
    fits = size >= 0 && size <= room;
    if (fits) block = block.narrow(axis, start[axis], size);
  }
  if (fits) return block;
  return Invalid("a block of ", c10::str(shape), " at ", c10::str(start), " does not lie within ",
                 ShapeText(x.sizes()), ".");
}

absl::StatusOr<at::Tensor> SliceUpdate(const at::Tensor& x, at::IntArrayRef start,
                                       const at::Tensor& updates) {
  at::Tensor updated = x.clone();
  ABSL_ASSIGN_OR_RETURN(const at::Tensor block, Slice(updated, start, updates.sizes()));
  block.copy_(updates);
  return updated;
}

absl::StatusOr<Tensors> Unstack(const at::Tensor& x, int64_t axis) {
  if (axis >= -x.dim() && axis < x.dim()) return x.unbind(axis);
  return Invalid("Unstack: the shape ", ShapeText(x.sizes()), " has no axis ", axis, ".");
}

absl::StatusOr<at::Tensor> VectorizedMap(const std::function<at::Tensor(const Tensors&)>& function,
                                         const Tensors& elements) {
  namespace functorch = at::functorch;
  const auto rows_of = [](const at::Tensor& x) { return x.dim() == 0 ? 0 : x.size(0); };
  const int64_t rows = elements.empty() ? 0 : rows_of(elements[0]);
  if (rows == 0 || std::ranges::any_of(elements, [&](auto& x) { return rows_of(x) != rows; })) {
    return Invalid("VectorizedMap: the elements need one first axis, of at least one row.");
  }
  const int64_t level = functorch::initAndPushDynamicLayer(functorch::TransformType::Vmap, rows,
                                                           functorch::RandomnessType::Error);
  at::Tensor result;
  {
    const absl::Cleanup leave = [] { functorch::popDynamicLayerAndDeleteMetadata(); };
    Tensors batched;
    for (const at::Tensor& x : elements) batched.push_back(functorch::addBatchDim(x, 0, level));
    result = function(batched);
  }
  const functorch::BatchedTensorImpl* const batch = functorch::maybeGetBatchedImpl(result);
  if (batch != nullptr && batch->level() == level) return batch->value().movedim(batch->bdim(), 0);
  return result.unsqueeze(0).repeat_interleave(rows, 0);
}

Tensors Differentiate(const Tensors& outputs, const Tensors& gradients, const Tensors& leaves) {
  Tensors roots;
  Tensors root_gradients;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad() || !gradients[i].defined()) continue;
    roots.push_back(outputs[i]);
    root_gradients.push_back(gradients[i].to(outputs[i].device(), outputs[i].scalar_type()));
  }
  Tensors wanted;
  std::ranges::copy_if(leaves, std::back_inserter(wanted), &at::Tensor::requires_grad);
  Tensors all(leaves.size());
  if (roots.empty() || wanted.empty()) return all;
  const Tensors found = torch::autograd::grad(roots, wanted, root_gradients, /*retain_graph=*/{},
                                              /*create_graph=*/false, /*allow_unused=*/true);
  auto next = found.begin();
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].requires_grad()) all[i] = *next++;
  }
  return all;
}

Tensors CustomGradient(const std::function<WithGradient(const Tensors&)>& function,
                       const Tensors& inputs) {
  return CustomFunction::apply(at::TensorList(inputs), function);
}

}  // namespace cleave
