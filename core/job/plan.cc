#include "core/job/plan.h"

#include <utility>

#include "core/base/limits.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace cleave {
namespace {

absl::StatusOr<int64_t> MergedWidth(const Job& job, std::span<const int64_t> cut_widths) {
  int64_t total = 0;
  bool unknown = false;
  std::optional<size_t> first;
  for (size_t i = 0; i < cut_widths.size(); ++i) {
    unknown |= cut_widths[i] == kUnknown;
    if (cut_widths[i] <= 0) continue;
    total += cut_widths[i];
    if (!first) first = i;
    if (job.merge != MergeKind::kConcat && cut_widths[i] != cut_widths[*first]) {
      return Invalid("merge: ", MergeName(job.merge), " needs activations of one width, but ",
                     job.parties[*first].place, ".bottom gives ", cut_widths[*first], " and ",
                     job.parties[i].place, ".bottom gives ", cut_widths[i],
                     ". End them with the same out_features, or use kind: concat.");
    }
  }
  if (job.merge == MergeKind::kConcat) return unknown ? kUnknown : total;
  return first ? cut_widths[*first] : kUnknown;
}

absl::Status CheckWidestRow(std::string_view place, double widest, int64_t rows) {
  if (widest * static_cast<double>(rows) <= static_cast<double>(CurrentLimits().activations)) {
    return absl::OkStatus();
  }
  return OverLimit(place, ": for a batch of ", Counted(rows, "row"), ", a layer gives more than ",
                   LimitText(&Limits::activations, "values"),
                   rows > kScoringBatchRows
                       ? ". Lower train.batch_size, or make the layers narrower."
                       : ". Make the layers narrower, as a batch counts as at least 1,024 rows.");
}

}  // namespace

ModelDefinition BottomDefinition(const PartyBlock& block, const TrainSettings& settings,
                                 Spec input) {
  return {.layers = block.bottom,
          .input = std::move(input),
          .optimizer = block.optimizer.dict,
          .precision = settings.precision,
          .place = block.place + ".bottom"};
}

ModelDefinition MergeDefinition(const Job& job, Spec cuts) {
  return {.layers = job.merge_layer,
          .input = std::move(cuts),
          .optimizer = job.merge_optimizer,
          .precision = job.train.precision,
          .place = "merge"};
}

ModelDefinition TopDefinition(const Job& job, Spec merged) {
  return {.layers = job.top,
          .input = std::move(merged),
          .optimizer = job.parties[job.leader].optimizer.dict,
          .loss = job.loss.dict,
          .precision = job.train.precision,
          .place = "top"};
}

absl::StatusOr<Network> PlanBottom(const PartyBlock& block, const TrainSettings& settings,
                                   Spec input) {
  ABSL_ASSIGN_OR_RETURN(Network network,
                        BottomDefinition(block, settings, std::move(input)).Plan());
  ABSL_RETURN_IF_ERROR(OutputWidth(network).status());
  return network;
}

absl::StatusOr<LeaderPlan> PlanLeader(const Job& job, std::span<const int64_t> cut_widths) {
  std::optional<Network> interactive;
  Spec merged;
  if (job.merge == MergeKind::kInteractive) {
    Spec cuts;
    for (const int64_t width : cut_widths) {
      if (width != 0) cuts.items.push_back({{kBatch, width}});
    }
    ABSL_ASSIGN_OR_RETURN(interactive, MergeDefinition(job, cuts).Plan());
    merged = interactive->output();
  } else {
    ABSL_ASSIGN_OR_RETURN(const int64_t width, MergedWidth(job, cut_widths));
    merged = {{kBatch, width}};
  }
  ABSL_ASSIGN_OR_RETURN(Network top, TopDefinition(job, merged).Plan());
  return LeaderPlan{std::move(interactive), std::move(top)};
}

std::vector<Spec> InputsOf(const Job& job, std::span<const int64_t> widths) {
  std::vector<Spec> inputs(job.parties.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = job.parties[i].form.SpecFor(i < widths.size() ? widths[i] : kUnknown);
  }
  return inputs;
}

absl::StatusOr<JobPlan> PlanJob(const Job& job, std::span<const Spec> inputs) {
  std::vector<std::optional<Network>> bottoms(job.parties.size());
  std::vector<int64_t> cut_widths(job.parties.size());
  for (size_t i = 0; i < job.parties.size(); ++i) {
    if (job.parties[i].bottom.is_null()) continue;
    ABSL_ASSIGN_OR_RETURN(Network bottom, PlanBottom(job.parties[i], job.train, inputs[i]));
    ABSL_ASSIGN_OR_RETURN(cut_widths[i], OutputWidth(bottom));
    bottoms[i] = std::move(bottom);
  }
  ABSL_ASSIGN_OR_RETURN(LeaderPlan leader, PlanLeader(job, cut_widths));
  return JobPlan{std::move(bottoms), std::move(cut_widths), std::move(leader)};
}

absl::StatusOr<double> WidestRow(ModelDefinition definition, int64_t steps) {
  definition.input = WithSteps(definition.input, steps);
  ABSL_ASSIGN_OR_RETURN(const Network network, definition.Plan());
  return network.WidestRow();
}

absl::Status CheckBatchSize(const ModelDefinition& definition, int64_t steps, int64_t rows) {
  ABSL_ASSIGN_OR_RETURN(const double widest, WidestRow(definition, steps));
  return CheckWidestRow(definition.place, widest, rows);
}

absl::Status CheckScoringBatch(const Network& network, std::string_view place) {
  return CheckWidestRow(place, network.WidestRow(), kScoringBatchRows);
}

absl::Status CheckScoringBatch(const LeaderPlan& plan) {
  if (plan.interactive) ABSL_RETURN_IF_ERROR(CheckScoringBatch(*plan.interactive, "merge"));
  return CheckScoringBatch(plan.top, "top");
}

}  // namespace cleave
