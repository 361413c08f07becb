#include "core/nn/converter.h"

#include "ATen/ops/pad_sequence.h"

namespace cleave {
namespace {

using Sequences = std::vector<at::Tensor>;

absl::StatusOr<Value> Padded(const Sequences& sequences) {
  if (sequences.empty()) return Invalid("there are no sequences to pad.");
  Shape lengths;
  for (const at::Tensor& sequence : sequences) {
    if (sequence.dim() == 0 || sequence.sizes().slice(1) != sequences[0].sizes().slice(1)) {
      return Invalid("sequences must differ only in their first axis, but the first is ",
                     ShapeText(sequences[0].sizes()), " and another ", ShapeText(sequence.sizes()),
                     ".");
    }
    lengths.push_back(sequence.size(0));
  }
  return Value{at::pad_sequence(sequences, /*batch_first=*/true), IndexTensor(lengths)};
}

absl::StatusOr<Sequences> Unpadded(const Value& padded) {
  if (!padded.lengths.defined()) return Invalid("expected padded sequences with their lengths.");
  // An input of integers has no gradient.
  if (!padded.tensor.defined()) return Sequences(padded.lengths.numel());
  Sequences sequences = padded.tensor.unbind(0);
  for (int64_t row = 0; row < std::ssize(sequences); ++row) {
    sequences[row] = sequences[row].narrow(0, 0, padded.lengths[row].item<int64_t>());
  }
  return sequences;
}

}  // namespace

absl::StatusOr<Converted<Sequences, Value>> PadSequences(const Sequences& sequences) {
  ABSL_ASSIGN_OR_RETURN(Value padded, Padded(sequences));
  return Converted<Sequences, Value>{std::move(padded), Unpadded};
}

absl::StatusOr<Converted<Value, Sequences>> UnpadSequences(const Value& padded) {
  ABSL_ASSIGN_OR_RETURN(Sequences sequences, Unpadded(padded));
  return Converted<Value, Sequences>{std::move(sequences), Padded};
}

}  // namespace cleave
