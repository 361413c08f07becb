// `cut_noise`: what a partner adds to its clipped cuts as they leave. Without it, they are returned
// as they are.
#pragma once

#include <span>

#include "core/part/bottom.h"
#include "core/part/part.h"

namespace cleave {

// In training and validation. `key` is secret, and for this batch of this job alone.
at::Tensor WithBatchNoise(const Bottom& bottom, const at::Tensor& cut, const Key& key);

// For a finished model. A row's noise follows from its id and its values, so asking about it again,
// by whatever means and among whatever other rows, tells nothing more.
class RowNoise {
 public:
  // `part` has a bottom model.
  RowNoise(const Part& part, const Key& secret);

  // `cut` is that of the input `x`, which is that of these `rows`.
  at::Tensor Cover(const at::Tensor& cut, const Value& x, const Dataset& dataset,
                   std::span<const int64_t> rows) const;

 private:
  double deviation_;
  Key key_;
};

}  // namespace cleave
