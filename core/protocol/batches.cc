#include "core/protocol/batches.h"

#include <algorithm>
#include <utility>

#include "ATen/ops/zeros.h"
#include "absl/strings/str_cat.h"

#include "core/base/status.h"
#include "core/protocol/frames.h"
#include "core/protocol/wire.h"

namespace cleave {
namespace {

v1::Batch& BatchIn(Frame& frame, Frame::BodyCase body) {
  return google::protobuf::DownCastMessage<v1::Batch>(
      *Frame::GetReflection()->MutableMessage(&frame, BodyField(body)));
}

Shape HeldRows(const v1::Batch& batch, int64_t rows) {
  const std::vector<bool> bits = UnpackBits(batch.held_rows());
  Shape held;
  for (int64_t row = 0; row < rows; ++row) {
    if (bits[row]) held.push_back(row);
  }
  return held;
}

// Undefined if the batch has another form.
at::Tensor ValuesOf(const v1::Batch& batch, const BatchSlot& slot, int64_t rows, int64_t width) {
  const bool whole = batch.held_rows().empty();
  if (batch.dtype() != slot.wire.name ||
      !std::ranges::equal(batch.shape(), std::array{rows, width}) ||
      (!whole &&
       (slot.body != Frame::kCutError || std::ssize(batch.held_rows()) != (rows + 7) / 8))) {
    return {};
  }
  const Shape held = whole ? Shape() : HeldRows(batch, rows);
  const int64_t count = whole ? rows : std::ssize(held);
  if (batch.data().size() != WireBytes(slot.wire.kind, count, width)) return {};
  const at::Tensor values = EmptyPlain({count, width});
  DecodeWire(slot.wire.kind, batch.data(), width, PlainValues(values));
  return whole ? values : at::zeros({rows, width}).index_copy_(0, IndexTensor(held), values);
}

}  // namespace

absl::Status SendBatch(Link& link, const BatchSlot& slot, const at::Tensor& values,
                       const Key* rounding, v1::Batch facts) {
  Frame frame;
  v1::Batch& batch = BatchIn(frame, slot.body) = std::move(facts);
  batch.set_index(slot.index);
  batch.set_dtype(slot.wire.name);
  batch.mutable_shape()->Assign(values.sizes().begin(), values.sizes().end());
  at::Tensor sent = IsPlain(values) ? values : values.to(at::kCPU, at::kFloat).contiguous();
  if (!batch.held_rows().empty()) {
    sent = sent.index_select(0, IndexTensor(HeldRows(batch, sent.size(0))));
  }
  batch.set_data(EncodeWire(slot.wire.kind, PlainValues(sent), sent.size(1), rounding));
  return link.Send(frame);
}

absl::StatusOr<ReceivedBatch> AwaitBatch(Link& link, const BatchSlot& slot, int64_t rows,
                                         int64_t width) {
  ABSL_ASSIGN_OR_RETURN(Frame frame, Await(link, slot.body));
  v1::Batch& batch = BatchIn(frame, slot.body);
  if (batch.index() != slot.index) {
    return Violation(link, absl::StrCat(BodyName(slot.body), " ", batch.index(), " where ",
                                        slot.index, " was due"));
  }
  at::Tensor values = ValuesOf(batch, slot, rows, width);
  if (!values.defined()) {
    return Violation(link, absl::StrCat("a ", BodyName(slot.body), " that is not ", slot.wire.name,
                                        " ", ShapeText({rows, width})));
  }
  if (!AllFinite(values)) {
    return Blame(link.peer(), Error(absl::StatusCode::kOutOfRange, link.peer(), " sent a ",
                                    BodyName(slot.body), " that is not finite."));
  }
  return ReceivedBatch{std::move(values), std::move(batch)};
}

}  // namespace cleave
