#include "core/protocol/scoring.h"

#include <algorithm>

#include "ATen/ops/arange.h"
#include "ATen/ops/cat.h"
#include "ATen/ops/zeros.h"

#include "core/base/status.h"
#include "core/protocol/frames.h"

namespace cleave {
namespace {

absl::StatusOr<at::Tensor> ScoringCut(const Bottom& bottom, const Input& input, int64_t start,
                                      int64_t rows) {
  const int64_t end = std::min(start + kScoringBatchRows, rows);
  return bottom.Cut(input.Select(at::arange(start, end, at::kLong)));
}

}  // namespace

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
      const Shape shape = {rows, top.members[i].cut_width};
      Link* const link = *partner++;
      ABSL_ASSIGN_OR_RETURN(cuts.emplace_back(),
                            link ? AwaitBatch(*link, body, index, shape) : at::zeros(shape));
    } else if (own.defined()) {
      cuts.push_back(own);
    }
  }
  for (at::Tensor& cut : cuts) cut = cut.to(top.model.device(), top.model.network().dtype());
  return cuts;
}

absl::StatusOr<at::Tensor> LeadScoring(Links partners, const Part& part, const Input& input,
                                       int64_t rows) {
  const Top& top = part.top.value();
  std::vector<at::Tensor> outputs;
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    const int64_t count = std::min(kScoringBatchRows, rows - start);
    ABSL_ASSIGN_OR_RETURN(const at::Tensor own, part.bottom
                                                    ? ScoringCut(*part.bottom, input, start, rows)
                                                    : at::Tensor());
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

absl::Status PartnerScoring(Link& leader, const Bottom& bottom, const Input& input, int64_t rows) {
  for (int64_t start = 0; start < rows; start += kScoringBatchRows) {
    ABSL_ASSIGN_OR_RETURN(const at::Tensor cut, ScoringCut(bottom, input, start, rows));
    ABSL_RETURN_IF_ERROR(SendBatch(leader, Frame::kScoringCut, start / kScoringBatchRows, cut));
  }
  return absl::OkStatus();
}

}  // namespace cleave
