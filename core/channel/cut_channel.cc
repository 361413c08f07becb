#include "core/channel/cut_channel.h"

#include <cmath>

#include "ATen/ops/zeros.h"

#include "core/base/status.h"

namespace cleave {

void CutReceiver::NoteComputed(const v1::Batch& facts, size_t partner, std::span<double> computed) {
  if (!computed.empty() && std::isfinite(facts.computed())) computed[partner] = facts.computed();
}

absl::StatusOr<std::vector<at::Tensor>> CutReceiver::Gather(const Part& part, const BatchSlot& slot,
                                                            int64_t rows,
                                                            std::span<double> computed) {
  std::vector<at::Tensor> cuts;
  for (size_t i = 0; i < partners_.size(); ++i) {
    const int64_t width = part.top.value().Partner(i).cut_width;
    if (partners_[i] == nullptr) {
      cuts.push_back(at::zeros({rows, width}));
      continue;
    }
    ABSL_ASSIGN_OR_RETURN(ReceivedBatch cut, AwaitBatch(*partners_[i], slot, rows, width));
    cuts.push_back(std::move(cut.values));
    NoteComputed(cut.facts, i, computed);
  }
  return cuts;
}

absl::StatusOr<at::Tensor> CutReceiver::SendError(const Part& /*part*/, size_t partner,
                                                  const BatchSlot& slot, const at::Tensor& gradient,
                                                  const Key& key, const v1::Batch& facts) {
  return SendBatch(*partners_[partner], slot, gradient, &key, facts);
}

absl::StatusOr<at::Tensor> CutSender::Send(const Part& /*part*/, const BatchSlot& slot,
                                           const at::Tensor& cut, const Key* rounding,
                                           const v1::Batch& facts) {
  return SendBatch(leader_, slot, cut, rounding, facts);
}

absl::StatusOr<ReceivedBatch> CutSender::AwaitError(Part& part, const BatchSlot& slot, int64_t rows,
                                                    const Key& /*key*/) {
  return AwaitBatch(leader_, slot, rows, part.bottom.value().width());
}

absl::Status CheckEncryptable(const at::Tensor& cut) {
  constexpr auto kBound = static_cast<float>(1 << kCutWholeBits);
  int fits = 1;
  for (const float value : PlainValues(cut)) fits &= static_cast<int>(std::abs(value) < kBound);
  if (fits == 1) return absl::OkStatus();
  return Shareable(Error(Cause::kDiverged, "an activation is beyond ±2^", kCutWholeBits,
                         ", which is the range of an encrypted one."));
}

}  // namespace cleave
