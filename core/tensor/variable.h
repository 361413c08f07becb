// A tensor of fixed shape, dtype and device that can be given new values.
#pragma once

#include "absl/status/status.h"

#include "core/tensor/tensor.h"

namespace cleave {

class Variable {
 public:
  // Takes a copy. Only floating-point values can be trainable.
  explicit Variable(const at::Tensor& value, bool trainable = true);

  // Requires gradients if the variable is trainable.
  const at::Tensor& value() const { return value_; }

  bool trainable() const { return value_.requires_grad(); }
  void set_trainable(bool trainable);

  // Copies `value`, in this variable's dtype. Tensors from earlier calls of value() keep the old
  // values, so a pass that used them can still go backward. INVALID_ARGUMENT: the shape differs.
  absl::Status Assign(const at::Tensor& value);

 private:
  at::Tensor value_;
};

}  // namespace cleave
