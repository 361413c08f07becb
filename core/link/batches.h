// Sending and awaiting the frames that hold a batch's [N, width] values: cut, cut_error and
// scoring_cut. They fail as those of frames.h do.
#pragma once

#include <vector>

#include "core/base/key.h"
#include "core/job/exchange.h"
#include "core/link/link.h"
#include "core/tensor/tensor.h"

namespace cleave {

// Which frame is meant.
struct BatchSlot {
  Frame::BodyCase body;
  int64_t index;
  WireFormat wire;
};

// `facts` has the fields that are neither the slot's nor the values'. With `held_rows` among them,
// only those rows are sent. `rounding` is as in Quantize. Returns the values as the peer reads
// them.
absl::StatusOr<at::Tensor> SendBatch(Link& link, const BatchSlot& slot, const at::Tensor& values,
                                     const Key* rounding = nullptr, v1::Batch facts = {});

struct ReceivedBatch {
  // Float32, on the CPU.
  at::Tensor values;
  v1::Batch facts;
};

// OUT_OF_RANGE: it holds a NaN or an infinity.
absl::StatusOr<ReceivedBatch> AwaitBatch(Link& link, const BatchSlot& slot, int64_t rows,
                                         int64_t width);

// What a frame says of its data.
struct BatchForm {
  std::string_view dtype;
  int64_t rows;
  int64_t width;
};

// The same two for data in another form than the slot's wire.
absl::Status SendPayload(Link& link, const BatchSlot& slot, const BatchForm& form, std::string data,
                         v1::Batch facts);
absl::StatusOr<v1::Batch> AwaitPayload(Link& link, const BatchSlot& slot, const BatchForm& form,
                                       size_t bytes);

}  // namespace cleave
