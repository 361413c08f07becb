#include "server/partner/safeguards.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"

#include "core/base/status.h"
#include "core/privacy/accountant.h"
#include "core/train/leakage/cut_budget.h"

namespace cleave {
namespace {

absl::Status AdmitSettings(const PartyFolder& party, std::string_view place,
                           const Protection& protection, const Encryption& encryption) {
  for (const std::string& partner : encryption.partners) {
    if (partner == party.name()) continue;
    absl::Status trusted = party.peers().Get(partner).status();
    if (trusted.ok()) continue;
    if (!absl::IsNotFound(trusted)) return trusted;
    return Shareable(Error(Cause::kDenied, "merge.encryption: masks need the ",
                           "partners to trust each other. Give ", party.name(), " the card of ",
                           partner, ", for: cleave -C DIR trust CARD"));
  }
  return party.config().protect.Allow(party.name(), place, false, protection, encryption.cipher);
}

// That of `own` and of the other jobs, on whichever of its datasets they have cost most.
absl::StatusOr<double> TotalCost(const PartyFolder& party, const std::string& id,
                                 const v1::CutBudget& own) {
  std::map<std::string, double> costs;
  for (const std::string& dataset : own.datasets()) costs[dataset] = own.cost();
  ABSL_RETURN_IF_ERROR(party.jobs().ForEach([&](const v1::Job& job) {
    for (const v1::CutBudget& other : job.cut_budgets()) {
      for (auto& [dataset, cost] : costs) {
        if (job.id() != id && std::ranges::count(other.datasets(), dataset) > 0)
          cost += other.cost();
      }
    }
    return absl::OkStatus();
  }));
  double most = 0;
  for (const auto& [dataset, cost] : costs) most = std::max(most, cost);
  return most;
}

}  // namespace

absl::Status AdmitProtections(const PartyFolder& party, const Assignment& assignment) {
  if (assignment.align_only) return absl::OkStatus();
  return AdmitSettings(party, assignment.block.place, assignment.block.protect,
                       assignment.encryption);
}

absl::Status AdmitProtections(const PartyFolder& party, const Part& part) {
  return AdmitSettings(party, party.name(), part.bottom.value().protection, part.encryption);
}

absl::StatusOr<bool> CheckPoolsRows(const PartyFolder& party, const PartyBlock& block,
                                    const Network& bottom, ActiveJob& job) {
  if (block.protect.cut_noise == 0) return false;
  const auto pools_rows = [](const VariableSpec& own) {
    return own.name.ends_with("running_mean");
  };
  if (std::ranges::none_of(bottom.variables(), pools_rows)) return false;
  const std::string caution =
      "BatchNorm's statistics let one row change other rows' activations, so cut_noise's ε counts "
      "all of "
      "those in training, and does not cover scoring. Use LayerNorm or GroupNorm.";
  if (party.config().protect.cut_epsilon) {
    return Shareable(Error(Cause::kDenied, block.place, ".bottom: ", party.name(),
                           "'s party.yaml has a cut_epsilon, but ", caution));
  }
  job.Edit([&](v1::Job& record) {
    if (std::ranges::count(record.cautions(), caution) == 0) record.add_cautions(caution);
  });
  return true;
}

absl::Status SpendBudget(const PartyFolder& party, const Assignment& assignment, int64_t round,
                         const Split& split, bool pools_rows, ActiveJob& job) {
  if (assignment.block.protect.cut_noise == 0) return absl::OkStatus();
  // Two jobs that start together must not both spend what is left.
  static absl::Mutex spending;
  const absl::MutexLock lock(spending);
  const v1::Job record = job.Snapshot();
  v1::CutBudget budget = record.cut_budgets().empty() ? v1::CutBudget() : record.cut_budgets(0);
  const double before = budget.cost();
  Charge(assignment, round, split, budget, pools_rows);
  if (budget.cost() == before) return absl::OkStatus();

  ABSL_ASSIGN_OR_RETURN(const double cost, TotalCost(party, job.id(), budget));
  const Mandate& mandate = party.config().protect;
  // So that a job is not refused halfway, its later models count as this one does.
  const auto later = static_cast<double>((assignment.trials - round) *
                                         budget.round_releases(static_cast<int>(round)));
  const double epsilon = EpsilonOf(cost + later * ReleaseCost(assignment.block.protect.cut_noise),
                                   mandate.least.cut_delta);
  if (mandate.cut_epsilon && epsilon > *mandate.cut_epsilon) {
    const std::string advice = " Raise cut_noise, or train for fewer epochs.";
    const std::string place = assignment.block.place + ".protect: ";
    return WithPeerMessage(
        Error(Cause::kDenied,
              absl::StrFormat("%swith this job, a row's activations would reach ε = %.3g, "
                              "above party.yaml's cut_epsilon of "
                              "%g.%s",
                              place, epsilon, *mandate.cut_epsilon, advice)),
        absl::StrCat(place, "this job would pass ", party.name(), "'s cut_epsilon.", advice));
  }
  budget.set_total_epsilon(EpsilonOf(cost, budget.delta()));
  job.Edit([&](v1::Job& edited) {
    edited.clear_cut_budgets();
    *edited.add_cut_budgets() = budget;
  });
  return job.Store();
}

absl::StatusOr<v1::CutBudget> EstimateBudget(const PartyFolder& party, const Assignment& assignment,
                                             const std::string& job_id) {
  v1::CutBudget budget;
  for (int64_t round = 0; round <= assignment.trials; ++round)
    Charge(assignment, round, {.train = {0}, .validation = {1}}, budget);
  ABSL_ASSIGN_OR_RETURN(const double cost, TotalCost(party, job_id, budget));
  budget.set_total_epsilon(EpsilonOf(cost, budget.delta()));
  return budget;
}

}  // namespace cleave
