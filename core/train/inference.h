// Runs the model in eval mode on aligned rows, for validation and for prediction. Partners stream
// their activations without waiting, so a batch costs no round trip, except under Paillier.
// A training step receives its activations through GatherCuts too.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/channel/cut_channel.h"
#include "core/job/plan.h"
#include "core/link/batches.h"
#include "core/part/part.h"

namespace cleave {

// Receives the partners' activations and inserts the leader's `own`. The result is in merge order,
// with the top model's device and dtype. `own` is undefined if the leader has no bottom model.
absl::StatusOr<std::vector<at::Tensor>> GatherCuts(CutReceiver& receiver, const Part& part,
                                                   const BatchSlot& slot, int64_t rows,
                                                   const at::Tensor& own,
                                                   std::span<double> computed = {});

// Puts the rows at `positions` of the `stored` activations (see StoredCuts) in place of the zeros
// that GatherCuts gave for their partners.
void InsertStored(const Top& top, std::span<const at::Tensor> stored, const at::Tensor& positions,
                  std::vector<at::Tensor>& cuts);

// Returns the top model's output for `rows` rows, which must be above 0. `input` feeds the part's
// bottom model, if it has one. `each` is called with every batch's activations.
absl::StatusOr<at::Tensor> LeadScoring(
    CutReceiver& receiver, const Part& part, const Input& input, int64_t rows,
    WireFormat wire = kExactWire,
    const std::function<absl::Status(const std::vector<at::Tensor>& cuts)>& each = nullptr,
    std::span<const at::Tensor> stored = {});

// Returns the activations `cut` as they may be sent, with any noise added. `x` is their input, the
// batch that begins at row `start`. Of a remote input, `x` is empty unless there is a `sent`.
using Cover = std::function<at::Tensor(const at::Tensor& cut, const Value& x, int64_t start)>;

// `sent` is called with each batch's input, once its activations are sent.
absl::Status PartnerScoring(CutSender& sender, const Part& part, const Input& input, int64_t rows,
                            WireFormat wire, const Cover& cover,
                            const std::function<absl::Status(const Value& x)>& sent = nullptr);

}  // namespace cleave
