// `cut_noise`: the noise that a partner adds to its clipped activations before sending them.
// Without that setting, the activations are returned unchanged.
#pragma once

#include <span>

#include "core/part/bottom.h"
#include "core/part/part.h"

namespace cleave {

// For training and validation. `key` is secret, and unique to this batch of this job.
at::Tensor WithBatchNoise(const Bottom& bottom, const at::Tensor& cut, const Key& key);

// Noise for a finished model. A row's noise is determined by its id and its values, so asking about
// the row again reveals nothing more, whatever the kind of request or the other rows in it.
class RowNoise {
 public:
  // `part` has a bottom model.
  RowNoise(const Part& part, const Key& secret);

  // Adds the noise to `cut`, the activations for `x`. `x` is the input for `rows` of `dataset`.
  at::Tensor Cover(const at::Tensor& cut, const Value& x, const Dataset& dataset,
                   std::span<const int64_t> rows) const;

 private:
  double deviation_;
  Key key_;
};

}  // namespace cleave
