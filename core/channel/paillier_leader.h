// The leader's end of the Paillier merge. It multiplies ciphertexts by its share of each weight,
// and learns only the product of the activations and the whole weight.
#pragma once

#include <memory>

#include "core/channel/cut_channel.h"

namespace cleave {

absl::StatusOr<std::unique_ptr<CutReceiver>> OpenPaillierReceiver(Links partners, const Part& part,
                                                                  int64_t most_rows);

// Gives `part` its first shares: those of `earlier`, or else those that the partners send.
absl::Status TakeShares(Links partners, const std::optional<Part>& earlier, Part& part);

}  // namespace cleave
