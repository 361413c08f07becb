#include "core/tensor/convert.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "ATen/ops/empty.h"
#include "ATen/ops/stack.h"

#include "core/base/fields.h"
#include "core/base/status.h"
#include "core/tensor/device.h"
#include "core/tensor/dtype.h"
#include "core/tensor/encoding.h"

namespace cleave {
namespace {

Shape ShapeOfLists(const Json& values) {
  Shape shape;
  for (const Json* level = &values; level->is_array(); level = &level->front()) {
    shape.push_back(std::ssize(*level));
    if (level->empty()) break;
  }
  return shape;
}

absl::Status CollectScalars(const Json& values, at::IntArrayRef shape, const std::string& place,
                            std::vector<const Json*>& scalars) {
  if (shape.empty()) {
    scalars.push_back(&values);
    if (values.is_number() || values.is_boolean()) return absl::OkStatus();
    return Invalid(place, ": expected a number, but found ", Described(values), ".");
  }
  if (!values.is_array() || std::ssize(values) != shape[0]) {
    return Invalid(place, ": expected a list of ", shape[0], ", like the first. Pad the others.");
  }
  for (size_t i = 0; i < values.size(); ++i) {
    ABSL_RETURN_IF_ERROR(CollectScalars(values[i], shape.slice(1), Indexed(place, i), scalars));
  }
  return absl::OkStatus();
}

c10::ScalarType NaturalDtype(const Json& scalar) {
  if (scalar.is_boolean()) return at::kBool;
  if (scalar.is_number_float()) return at::kFloat;
  if (scalar.is_number_unsigned() && !std::in_range<int64_t>(scalar.get<uint64_t>())) {
    return at::kFloat;
  }
  return std::in_range<int32_t>(scalar.get<int64_t>()) ? at::kInt : at::kLong;
}

template <typename T>
at::Tensor TensorOfScalars(std::span<const Json* const> scalars, const Shape& shape) {
  at::Tensor tensor = at::empty(shape, c10::CppTypeToScalarType<T>::value);
  std::ranges::transform(scalars, tensor.data_ptr<T>(), [](const Json* scalar) {
    return scalar->is_boolean() ? static_cast<T>(scalar->get<bool>()) : scalar->get<T>();
  });
  return tensor;
}

}  // namespace

absl::StatusOr<at::Tensor> ToTensor(const Json& values, std::optional<std::string_view> dtype) {
  const Shape shape = ShapeOfLists(values);
  std::vector<const Json*> scalars;
  ABSL_RETURN_IF_ERROR(CollectScalars(values, shape, "values", scalars));
  c10::ScalarType type = scalars.empty() ? at::kFloat : at::kBool;
  for (const Json* scalar : scalars) type = c10::promoteTypes(type, NaturalDtype(*scalar));
  const at::Tensor exact = type == at::kFloat ? TensorOfScalars<double>(scalars, shape)
                                              : TensorOfScalars<int64_t>(scalars, shape);
  if (dtype) {
    ABSL_ASSIGN_OR_RETURN(type, DtypeFromName(*dtype));
  }
  const at::Tensor tensor = exact.to(type);
  if (c10::isIntegralType(type, /*includeBool=*/false) &&
      !tensor.to(exact.scalar_type()).equal(exact.trunc())) {
    return Invalid("values: one of them is outside the range of ", DtypeName(type),
                   ". Use a wider dtype.");
  }
  return tensor.to(CurrentDevice());
}

absl::StatusOr<at::Tensor> Stack(at::TensorList tensors) {
  if (tensors.empty()) return Invalid("Stack: it needs at least one tensor.");
  for (const at::Tensor& tensor : tensors) {
    if (tensor.sizes() == tensors[0].sizes()) continue;
    return Invalid("Stack: it needs tensors of one shape, but got ", ShapeText(tensors[0].sizes()),
                   " and ", ShapeText(tensor.sizes()), ".");
  }
  return at::stack(tensors).to(CurrentDevice());
}

absl::StatusOr<at::Tensor> FromBuffer(std::span<const std::byte> bytes, c10::ScalarType dtype,
                                      at::IntArrayRef shape) {
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor tensor,
      TensorFromBytes(dtype, shape, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  return tensor.to(CurrentDevice());
}

absl::StatusOr<at::Tensor> Cast(const at::Tensor& tensor, std::string_view dtype) {
  ABSL_ASSIGN_OR_RETURN(const c10::ScalarType type, DtypeFromName(dtype));
  return tensor.to(type);
}

}  // namespace cleave
