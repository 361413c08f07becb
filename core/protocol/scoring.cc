#include "core/protocol/scoring.h"

#include <algorithm>
#include <cmath>

#include "ATen/ops/arange.h"
#include "ATen/ops/cat.h"
#include "ATen/ops/zeros.h"

#include "core/base/status.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> ScoringCut(const Bottom& bottom, const Input& input, int64_t start,
                                      int64_t rows) {
  const int64_t end = std::min(start + kScoringBatchRows, rows);
  return bottom.Cut(input.Select(at::arange(start, end, at::kLong)));
}

}  // namespace

absl::StatusOr<std::vector<at::Tensor>> GatherCuts(Links partners, const Top& top,
                                                   const BatchSlot& slot, int64_t rows,
                                                   const at::Tensor& own,
                                                   std::span<double> computed) {
  std::vector<at::Tensor> cuts;
  for (size_t i = 0; i < top.members.size(); ++i) {
    const size_t partner = i > top.leader ? i - 1 : i;
    const int64_t width = top.members[i].cut_width;
    if (i == top.leader) {
      if (own.defined()) cuts.push_back(own);
    } else if (partners[partner] == nullptr) {
      cuts.push_back(at::zeros({rows, width}));
    } else {
      ABSL_ASSIGN_OR_RETURN(ReceivedBatch cut, AwaitBatch(*partners[partner], slot, rows, width));
      cuts.push_back(std::move(cut.values));
      const double seconds = cut.facts.computed();
      if (!computed.empty() && std::isfinite(seconds)) computed[partner] = seconds;
    }
  }
  for (at::Tensor& cut : cuts) cut = cut.to(top.model.device(), top.model.network().dtype());
  return cuts;
}

absl::StatusOr<at::Tensor> LeadScoring(
    Links partners, const Part& part, const Input& input, int64_t rows, WireFormat wire,
    const std::function<absl::Status(const std::vector<at::Tensor>&)>& each) {
  const Top& top = part.top.value();
  std::vector<at::Tensor> outputs;
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    const int64_t count = std::min(kScoringBatchRows, rows - start);
    ABSL_ASSIGN_OR_RETURN(const at::Tensor own, part.bottom
                                                    ? ScoringCut(*part.bottom, input, start, rows)
                                                    : at::Tensor());
    ABSL_ASSIGN_OR_RETURN(
        const std::vector<at::Tensor> cuts,
        GatherCuts(partners, top, {Frame::kScoringCut, std::ssize(outputs), wire}, count, own));
    if (each) ABSL_RETURN_IF_ERROR(each(cuts));
    ABSL_ASSIGN_OR_RETURN(outputs.emplace_back(), top.Output(cuts));
  }
  return at::cat(outputs);
}

absl::Status PartnerScoring(Link& leader, const Bottom& bottom, const Input& input, int64_t rows,
                            WireFormat wire) {
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor cut, ScoringCut(bottom, input, start, rows));
    ABSL_RETURN_IF_ERROR(
        SendBatch(leader, {Frame::kScoringCut, start / kScoringBatchRows, wire}, cut));
  }
  return absl::OkStatus();
}

}  // namespace cleave
