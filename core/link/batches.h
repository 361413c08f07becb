// Sends and receives the frames that hold a batch's [N, width] values: activations (`cut` and
// `scoring_cut`) and gradients (`cut_error`). Failures are as in frames.h.
#pragma once

#include <vector>

#include "core/base/key.h"
#include "core/job/exchange.h"
#include "core/link/link.h"
#include "core/tensor/tensor.h"

namespace cleave {

// Identifies a batch's frame: its kind, its Batch.index, and the number format of its values.
struct BatchSlot {
  Frame::BodyCase body;
  int64_t index;
  WireFormat wire;
};

// `facts` supplies the Batch fields that do not come from `slot` or `values`. If it sets
// `held_rows`, only those rows are sent. `rounding` is Quantize's key. Returns the values as the
// peer will decode them.
absl::StatusOr<at::Tensor> SendBatch(Link& link, const BatchSlot& slot, const at::Tensor& values,
                                     const Key* rounding = nullptr, v1::Batch facts = {});

struct ReceivedBatch {
  // Float32, on the CPU.
  at::Tensor values;
  v1::Batch facts;
};

// OUT_OF_RANGE: the batch holds a NaN or an infinity.
absl::StatusOr<ReceivedBatch> AwaitBatch(Link& link, const BatchSlot& slot, int64_t rows,
                                         int64_t width);

// The dtype and shape that a frame declares for its data.
struct BatchForm {
  std::string_view dtype;
  int64_t rows;
  int64_t width;
};

// As SendBatch and AwaitBatch, for data that is already encoded in a format other than `slot.wire`.
absl::Status SendPayload(Link& link, const BatchSlot& slot, const BatchForm& form, std::string data,
                         v1::Batch facts);
absl::StatusOr<v1::Batch> AwaitPayload(Link& link, const BatchSlot& slot, const BatchForm& form,
                                       size_t bytes);

}  // namespace cleave
