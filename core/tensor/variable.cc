#include "core/tensor/variable.h"

#include "core/base/status.h"

namespace cleave {

Variable::Variable(const at::Tensor& value, bool trainable)
    : value_(value.detach().clone(at::MemoryFormat::Contiguous)) {
  set_trainable(trainable);
}

void Variable::set_trainable(bool trainable) {
  value_ = value_.detach().requires_grad_(trainable && value_.is_floating_point());
}

absl::Status Variable::Assign(const at::Tensor& value) {
  if (value.sizes() != value_.sizes()) {
    return Invalid("a variable of shape ", ShapeText(value_.sizes()), " cannot take a value of ",
                   "shape ", ShapeText(value.sizes()), ".");
  }
  *this = Variable(value.to(value_.device(), value_.scalar_type()), trainable());
  return absl::OkStatus();
}

}  // namespace cleave
