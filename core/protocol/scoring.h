// The model's output for aligned rows, in eval mode, for validation and for prediction. Partners
// stream their cuts without waiting, so it costs no round trip a batch.
#pragma once

#include <cstdint>
#include <vector>

#include "core/protocol/link.h"
#include "core/protocol/part.h"

namespace cleave {

inline constexpr int64_t kScoringBatchRows = 1024;

// Awaits each partner's cut of `rows` rows, and returns all cuts in the order in which they merge.
// `own` is the leader's, and is undefined if it has no bottom model.
absl::StatusOr<std::vector<at::Tensor>> GatherCuts(Links partners, const Top& top,
                                                   Frame::BodyCase body, int64_t index,
                                                   int64_t rows, const at::Tensor& own);

// The top model's [rows, K] output, for `rows` above 0. `input` is what `bottom` takes, if any.
absl::StatusOr<at::Tensor> LeadScoring(Links partners, const Top& top,
                                       const std::optional<Bottom>& bottom, const at::Tensor& input,
                                       int64_t rows);

absl::Status PartnerScoring(Link& leader, const Model& bottom, const at::Tensor& input);

}  // namespace cleave
