#include "core/link/batches.h"

#include <algorithm>
#include <utility>

#include "ATen/ops/zeros.h"
#include "absl/strings/str_cat.h"

#include "core/base/status.h"
#include "core/link/frames.h"
#include "core/link/quantize.h"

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

absl::Status Misshapen(const Link& link, const BatchSlot& slot, const BatchForm& form) {
  return Violation(link, absl::StrCat("a ", BodyName(slot.body), " that is not ", form.dtype, " ",
                                      ShapeText({form.rows, form.width})));
}

// Checks the index, dtype and shape, but not the data.
absl::StatusOr<v1::Batch> AwaitForm(Link& link, const BatchSlot& slot, const BatchForm& form) {
  ABSL_ASSIGN_OR_RETURN(Frame frame, Await(link, slot.body));
  v1::Batch& batch = BatchIn(frame, slot.body);
  if (batch.index() != slot.index) {
    return Violation(link, absl::StrCat(BodyName(slot.body), " ", batch.index(), " where ",
                                        slot.index, " was due"));
  }
  if (batch.dtype() != form.dtype ||
      !std::ranges::equal(batch.shape(), std::array{form.rows, form.width})) {
    return Misshapen(link, slot, form);
  }
  return std::move(batch);
}

// Undefined if the data has another size.
at::Tensor ValuesOf(const v1::Batch& batch, std::string_view data, const BatchSlot& slot,
                    const BatchForm& form) {
  const bool whole = batch.held_rows().empty();
  if (!whole &&
      (slot.body != Frame::kCutError || std::ssize(batch.held_rows()) != (form.rows + 7) / 8)) {
    return {};
  }
  const Shape held = whole ? Shape() : HeldRows(batch, form.rows);
  const int64_t count = whole ? form.rows : std::ssize(held);
  if (data.size() != WireBytes(slot.wire.kind, count, form.width)) return {};
  const at::Tensor values = EmptyPlain({count, form.width});
  Dequantize(slot.wire.kind, data, form.width, PlainValues(values));
  return whole ? values
               : at::zeros({form.rows, form.width}).index_copy_(0, IndexTensor(held), values);
}

}  // namespace

absl::Status SendPayload(Link& link, const BatchSlot& slot, const BatchForm& form, std::string data,
                         v1::Batch facts) {
  Frame frame;
  v1::Batch& batch = BatchIn(frame, slot.body) = std::move(facts);
  batch.set_index(slot.index);
  batch.set_dtype(form.dtype);
  batch.add_shape(form.rows);
  batch.add_shape(form.width);
  batch.set_data(std::move(data));
  return link.Send(frame);
}

absl::StatusOr<v1::Batch> AwaitPayload(Link& link, const BatchSlot& slot, const BatchForm& form,
                                       size_t bytes) {
  ABSL_ASSIGN_OR_RETURN(v1::Batch batch, AwaitForm(link, slot, form));
  if (batch.data().size() == bytes && batch.held_rows().empty()) return batch;
  return Misshapen(link, slot, form);
}

absl::StatusOr<at::Tensor> SendBatch(Link& link, const BatchSlot& slot, const at::Tensor& values,
                                     const Key* rounding, v1::Batch facts) {
  const BatchForm form = {slot.wire.name, values.size(0), values.size(1)};
  const bool whole = facts.held_rows().empty();
  at::Tensor sent = Plain(values);
  if (!whole) sent = sent.index_select(0, IndexTensor(HeldRows(facts, form.rows)));
  std::string data = Quantize(slot.wire.kind, PlainValues(sent), form.width, rounding);
  if (!whole || !slot.wire.exact()) sent = ValuesOf(facts, data, slot, form);
  ABSL_RETURN_IF_ERROR(SendPayload(link, slot, form, std::move(data), std::move(facts)));
  return sent;
}

absl::StatusOr<ReceivedBatch> AwaitBatch(Link& link, const BatchSlot& slot, int64_t rows,
                                         int64_t width) {
  const BatchForm form = {slot.wire.name, rows, width};
  ABSL_ASSIGN_OR_RETURN(v1::Batch batch, AwaitForm(link, slot, form));
  at::Tensor values = ValuesOf(batch, batch.data(), slot, form);
  if (!values.defined()) return Misshapen(link, slot, form);
  if (!AllFinite(values)) {
    return Blame(link.peer(), Error(Cause::kDiverged, link.peer(), " sent a ", BodyName(slot.body),
                                    " that is not finite."));
  }
  return ReceivedBatch{std::move(values), std::move(batch)};
}

}  // namespace cleave
