#include "core/protocol/scoring.h"

#include <algorithm>

#include "ATen/ops/cat.h"

#include "core/base/status.h"
#include "core/protocol/frames.h"

namespace cleave {

absl::StatusOr<std::vector<at::Tensor>> GatherCuts(Links partners, const Top& top,
                                                   Frame::BodyCase body, int64_t index,
                                                   int64_t rows, const at::Tensor& own) {
  std::vector<at::Tensor> cuts;
  auto partner = partners.begin();
  for (size_t i = 0; i < top.members.size(); ++i) {
    if (i != top.leader) {
      ABSL_ASSIGN_OR_RETURN(cuts.emplace_back(),
                            AwaitBatch(**partner++, body, index, {rows, top.members[i].cut_width}));
    } else if (own.defined()) {
      cuts.push_back(own);
    }
  }
  return cuts;
}

absl::StatusOr<at::Tensor> LeadScoring(Links partners, const Top& top,
                                       const std::optional<Bottom>& bottom, const at::Tensor& input,
                                       int64_t rows) {
  std::vector<at::Tensor> outputs;
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    const int64_t count = std::min(kScoringBatchRows, rows - start);
    const at::Tensor own =
        bottom ? bottom->model.Predict(input.narrow(0, start, count)) : at::Tensor();
    ABSL_ASSIGN_OR_RETURN(
        const std::vector<at::Tensor> cuts,
        GatherCuts(partners, top, Frame::kScoringCut, std::ssize(outputs), count, own));
    outputs.push_back(top.model.Predict(Merge(top.merge, cuts)));
  }
  return at::cat(outputs);
}

absl::Status PartnerScoring(Link& leader, const Model& bottom, const at::Tensor& input) {
  int64_t index = 0;
  for (const at::Tensor& batch : input.split(kScoringBatchRows)) {
    ABSL_RETURN_IF_ERROR(SendBatch(leader, Frame::kScoringCut, index++, bottom.Predict(batch)));
  }
  return absl::OkStatus();
}

}  // namespace cleave
