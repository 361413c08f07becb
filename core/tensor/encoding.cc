#include "core/tensor/encoding.h"

#include <algorithm>

#include "ATen/ops/empty.h"

#include "core/base/status.h"
#include "core/tensor/dtype.h"

namespace cleave {

void AppendBytes(const at::Tensor& tensor, std::string& out) {
  if (tensor.numel() == 0) return;
  const at::Tensor plain = tensor.detach().cpu().contiguous();
  out.append(static_cast<const char*>(plain.const_data_ptr()), plain.nbytes());
}

absl::StatusOr<at::Tensor> TensorFromBytes(c10::ScalarType dtype, at::IntArrayRef shape,
                                           std::string_view bytes) {
  // An empty tensor's other dimensions still multiply into its strides.
  double extent = 1;
  for (const int64_t size : shape) extent *= static_cast<double>(std::max<int64_t>(size, 1));
  const bool negative = std::ranges::any_of(shape, [](int64_t size) { return size < 0; });
  const double needed = KnownElements(shape) * static_cast<double>(c10::elementSize(dtype));
  if (negative || extent > 0x1p53 || needed != static_cast<double>(bytes.size())) {
    return Invalid(bytes.size(), " bytes are not a ", DtypeName(dtype), " tensor of shape ",
                   ShapeText(shape), ".");
  }
  if (dtype == at::kBool &&
      std::ranges::any_of(bytes, [](char byte) { return (byte & ~1) != 0; })) {
    return Invalid("a bool tensor holds a byte other than 0 and 1.");
  }
  const at::Tensor tensor = at::empty(shape, dtype);
  std::ranges::copy(bytes, static_cast<char*>(tensor.mutable_data_ptr()));
  return tensor.to(Widened(dtype));
}

}  // namespace cleave
