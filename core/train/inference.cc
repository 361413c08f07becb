#include "core/train/inference.h"

#include <algorithm>

#include "ATen/ops/arange.h"
#include "ATen/ops/cat.h"

#include "core/base/status.h"

namespace cleave {
namespace {

at::Tensor ScoringBatch(int64_t start, int64_t rows) {
  return at::arange(start, std::min(start + kScoringBatchRows, rows), at::kLong);
}

}  // namespace

absl::StatusOr<std::vector<at::Tensor>> GatherCuts(CutReceiver& receiver, const Part& part,
                                                   const BatchSlot& slot, int64_t rows,
                                                   const at::Tensor& own,
                                                   std::span<double> computed) {
  const Top& top = part.top.value();
  ABSL_ASSIGN_OR_RETURN(std::vector<at::Tensor> cuts, receiver.Gather(part, slot, rows, computed));
  if (own.defined()) cuts.insert(cuts.begin() + static_cast<ptrdiff_t>(top.leader), own);
  for (at::Tensor& cut : cuts) cut = cut.to(top.model.device(), top.model.network().dtype());
  return cuts;
}

void InsertStored(const Top& top, std::span<const at::Tensor> stored, const at::Tensor& positions,
                  std::vector<at::Tensor>& cuts) {
  for (size_t partner = 0; partner < stored.size(); ++partner) {
    if (!stored[partner].defined()) continue;
    at::Tensor& cut = cuts[top.CutOfPartner(partner)];
    cut = stored[partner].index_select(0, positions).to(cut.options());
  }
}

absl::StatusOr<at::Tensor> LeadScoring(
    CutReceiver& receiver, const Part& part, const Input& input, int64_t rows, WireFormat wire,
    const std::function<absl::Status(const std::vector<at::Tensor>&)>& each,
    std::span<const at::Tensor> stored) {
  std::vector<at::Tensor> outputs;
  ABSL_ASSIGN_OR_RETURN(const CutsAt own_cuts, part.bottom ? input.CutsBy(*part.bottom) : CutsAt());
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    const at::Tensor batch = ScoringBatch(start, rows);
    ABSL_ASSIGN_OR_RETURN(const at::Tensor own, own_cuts ? own_cuts(batch) : at::Tensor());
    ABSL_ASSIGN_OR_RETURN(
        std::vector<at::Tensor> cuts,
        GatherCuts(receiver, part, {Frame::kScoringCut, std::ssize(outputs), wire}, batch.numel(),
                   own));
    InsertStored(part.top.value(), stored, batch, cuts);
    if (each) ABSL_RETURN_IF_ERROR(each(cuts));
    ABSL_ASSIGN_OR_RETURN(outputs.emplace_back(), part.top.value().Output(cuts));
  }
  return at::cat(outputs);
}

absl::Status PartnerScoring(CutSender& sender, const Part& part, const Input& input, int64_t rows,
                            WireFormat wire, const Cover& cover,
                            const std::function<absl::Status(const Value&)>& sent) {
  if (rows == 0) return absl::OkStatus();
  const Bottom& bottom = part.bottom.value();
  ABSL_ASSIGN_OR_RETURN(const CutsAt cuts, input.CutsBy(bottom));
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    const at::Tensor batch = ScoringBatch(start, rows);
    ABSL_ASSIGN_OR_RETURN(const at::Tensor cut, cuts(batch));
    const Value x = input.remote() == nullptr || sent ? input.Select(batch) : Value();
    const BatchSlot slot = {Frame::kScoringCut, start / kScoringBatchRows, wire};
    ABSL_RETURN_IF_ERROR(sender.Send(part, slot, cover(cut, x, start), nullptr, {}).status());
    if (sent) ABSL_RETURN_IF_ERROR(sent(x));
  }
  return absl::OkStatus();
}

}  // namespace cleave
