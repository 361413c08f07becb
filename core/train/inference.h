// The model's output for aligned rows, in eval mode, for validation and for prediction. Partners
// stream their cuts without waiting, so it costs no round trip a batch, unless under Paillier.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/channel/cut_channel.h"
#include "core/job/plan.h"
#include "core/link/batches.h"
#include "core/part/part.h"

namespace cleave {

// What CutReceiver::Gather gives and the leader's `own` cut, in the order in which they merge, and
// as the top model holds its weights. `own` is undefined if the leader has no bottom model.
absl::StatusOr<std::vector<at::Tensor>> GatherCuts(CutReceiver& receiver, const Part& part,
                                                   const BatchSlot& slot, int64_t rows,
                                                   const at::Tensor& own,
                                                   std::span<double> computed = {});

// The top model's output, for `rows` above 0. `input` is for the part's bottom, if it has one.
// `each` hears every batch's cuts.
absl::StatusOr<at::Tensor> LeadScoring(
    CutReceiver& receiver, const Part& part, const Input& input, int64_t rows,
    WireFormat wire = kExactWire,
    const std::function<absl::Status(const std::vector<at::Tensor>& cuts)>& each = nullptr);

// Gives what may leave of the `cut` of `x`, which is the batch from the row `start` on.
using Cover = std::function<at::Tensor(const at::Tensor& cut, const Value& x, int64_t start)>;

absl::Status PartnerScoring(CutSender& sender, const Part& part, const Input& input, int64_t rows,
                            WireFormat wire, const Cover& cover);

}  // namespace cleave
