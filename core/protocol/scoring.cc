#include "core/protocol/scoring.h"

#include <algorithm>

#include "ATen/ops/arange.h"
#include "ATen/ops/cat.h"

#include "core/base/status.h"
#include "core/protocol/frames.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> ScoringCut(const Model& bottom, const Value& input, int64_t start) {
  const int64_t end = std::min(start + kScoringBatchRows, input.tensor.size(0));
  ABSL_ASSIGN_OR_RETURN(const Value output,
                        bottom.Predict(SelectRows(input, at::arange(start, end, at::kLong))));
  return CutOf(output);
}

}  // namespace

Value SelectRows(const Value& input, const at::Tensor& rows) {
  return {input.tensor.index_select(0, rows),
          input.lengths.defined() ? input.lengths.index_select(0, rows) : at::Tensor()};
}

Value CutTuple(const std::vector<at::Tensor>& cuts) {
  Value tuple;
  for (const at::Tensor& cut : cuts) tuple.items.push_back({cut});
  return tuple;
}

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
  for (at::Tensor& cut : cuts) cut = cut.to(top.model.device(), top.model.network().dtype());
  return cuts;
}

absl::StatusOr<at::Tensor> LeadScoring(Links partners, const Top& top,
                                       const std::optional<Bottom>& bottom, const Value& input,
                                       int64_t rows) {
  std::vector<at::Tensor> outputs;
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    const int64_t count = std::min(kScoringBatchRows, rows - start);
    ABSL_ASSIGN_OR_RETURN(const at::Tensor own,
                          bottom ? ScoringCut(bottom->model, input, start) : at::Tensor());
    ABSL_ASSIGN_OR_RETURN(
        const std::vector<at::Tensor> cuts,
        GatherCuts(partners, top, Frame::kScoringCut, std::ssize(outputs), count, own));
    ABSL_ASSIGN_OR_RETURN(const Value merged, top.interactive
                                                  ? top.interactive->Predict(CutTuple(cuts))
                                                  : Value{Merge(top.merge, cuts)});
    ABSL_ASSIGN_OR_RETURN(const Value output, top.model.Predict(merged));
    outputs.push_back(output.tensor);
  }
  return at::cat(outputs);
}

absl::Status PartnerScoring(Link& leader, const Model& bottom, const Value& input) {
  for (int64_t start = 0; start < input.tensor.size(0); start += kScoringBatchRows) {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor cut, ScoringCut(bottom, input, start));
    ABSL_RETURN_IF_ERROR(SendBatch(leader, Frame::kScoringCut, start / kScoringBatchRows, cut));
  }
  return absl::OkStatus();
}

}  // namespace cleave
