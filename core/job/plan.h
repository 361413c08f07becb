// Plans a job's networks for given input shapes. A width is kUnknown until its table is read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/job/job.h"

namespace cleave {

ModelDefinition BottomDefinition(const PartyBlock& block, const TrainSettings& settings,
                                 Spec input);
ModelDefinition MergeDefinition(const Job& job, Spec cuts);
ModelDefinition TopDefinition(const Job& job, Spec merged);

// Also checks that the bottom model's output has a valid shape for cut-layer activations.
absl::StatusOr<Network> PlanBottom(const PartyBlock& block, const TrainSettings& settings,
                                   Spec input);

struct LeaderPlan {
  std::optional<Network> interactive;
  Network top;
};

// `cut_widths` has one entry for each party: 0 for a leader without a bottom model.
absl::StatusOr<LeaderPlan> PlanLeader(const Job& job, std::span<const int64_t> cut_widths);

struct JobPlan {
  // These two have one entry for each party.
  std::vector<std::optional<Network>> bottoms;
  std::vector<int64_t> cut_widths;
  LeaderPlan leader;
};

// Each party's input spec, from its number of inputs in `widths` or else from the job alone.
std::vector<Spec> InputsOf(const Job& job, std::span<const int64_t> widths = {});

absl::StatusOr<JobPlan> PlanJob(const Job& job, std::span<const Spec> inputs);

// The most values that a layer holds for a row of `steps` steps.
absl::StatusOr<double> WidestRow(ModelDefinition definition, int64_t steps);

// Checks that no layer holds more values than the limit for `rows` rows of `steps` steps.
absl::Status CheckBatchSize(const ModelDefinition& definition, int64_t steps, int64_t rows);

// Validation and prediction take batches of this many rows, so every model has to fit them.
inline constexpr int64_t kScoringBatchRows = 1024;

// CheckBatchSize for kScoringBatchRows. How large a training batch gets is not known until the rows
// are aligned. Sizes that are not known yet count as 1.
absl::Status CheckScoringBatch(const Network& network, std::string_view place);
absl::Status CheckScoringBatch(const LeaderPlan& plan);

}  // namespace cleave
