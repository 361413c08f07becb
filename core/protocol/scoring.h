// The model's output for aligned rows, in eval mode, for validation and for prediction. Partners
// stream their cuts without waiting, so it costs no round trip a batch.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/protocol/batches.h"
#include "core/protocol/part.h"

namespace cleave {

inline constexpr int64_t kScoringBatchRows = 1024;

// Awaits each partner's cut of `rows` rows, and returns all cuts in the order in which they merge,
// as the top model holds its weights. `own` is the leader's, and is undefined if it has no bottom
// model. An absent partner's cut is zeros. `computed`, unless empty, gets what each partner says of
// that.
absl::StatusOr<std::vector<at::Tensor>> GatherCuts(Links partners, const Top& top,
                                                   const BatchSlot& slot, int64_t rows,
                                                   const at::Tensor& own,
                                                   std::span<double> computed = {});

// The top model's output, for `rows` above 0. `input` is for the part's bottom, if it has one.
// `each` hears every batch's cuts.
absl::StatusOr<at::Tensor> LeadScoring(
    Links partners, const Part& part, const Input& input, int64_t rows,
    WireFormat wire = kExactWire,
    const std::function<absl::Status(const std::vector<at::Tensor>& cuts)>& each = nullptr);

absl::Status PartnerScoring(Link& leader, const Bottom& bottom, const Input& input, int64_t rows,
                            WireFormat wire = kExactWire);

}  // namespace cleave
