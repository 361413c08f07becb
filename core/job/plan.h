// A job's networks, planned for given widths. A width is kUnknown until its table is read.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/job/job.h"
#include "core/nn/network.h"

namespace cleave {

absl::StatusOr<Network> PlanBottom(const PartyBlock& block, int64_t input_width);

// `cut_widths` has one entry for each party: 0 for a leader without a bottom model.
absl::StatusOr<Network> PlanTop(const Job& job, std::span<const int64_t> cut_widths);

// Checks that no layer gives more than kMaxElements values for a batch of `rows`.
absl::Status CheckBatchSize(const Network& network, int64_t rows, std::string_view place);

}  // namespace cleave
