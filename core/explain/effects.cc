#include "core/explain/effects.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>

#include "ATen/ops/cat.h"
#include "ATen/ops/tensor.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/base/text.h"
#include "core/explain/columns.h"

namespace cleave {
namespace {

// A partner's activations under a coalition: `base`, plus the `additions` of its members.
struct PartnerPlayers {
  at::Tensor Cuts(int64_t first, int64_t count, const at::Tensor& members) const {
    const at::Tensor own = members.narrow(1, first_player, additions.size(1));
    return own.matmul(additions.narrow(0, first, count))
        .add_(base.narrow(0, first, count).unsqueeze(1));
  }

  int64_t first_player;
  // [N, width], and [N, its players, width].
  at::Tensor base;
  at::Tensor additions;
};

// Appends the players of the partner with the index `partner` to `players`.
PartnerPlayers AddPartner(const Part& part, size_t partner, const at::Tensor& cut,
                          const Contributions& given, std::vector<Player>& players) {
  const Top& top = part.top.value();
  const int64_t first = std::ssize(players);
  const std::string& name = top.Partner(partner).name;
  if (!given.columns.empty() && first + std::ssize(given.columns) <= kMostPlayers) {
    for (const std::string& column : given.columns) players.push_back({name, column});
    return {first, cut.sub(given.values.sum(1)), given.values};
  }
  // A masked sum arrives as the first partner's activations.
  const bool summed = part.encryption.traits().sums_partners;
  if (summed && partner > 0) return {first, cut, cut.unsqueeze(1).narrow(1, 0, 0)};
  players.push_back({summed ? absl::StrJoin(part.encryption.partners, "+") : name, ""});
  const at::Tensor typical = at::tensor(top.typical_cuts[partner], at::kFloat).expand_as(cut);
  return {first, typical, cut.sub(typical).unsqueeze(1)};
}

// The [rows, coalitions] log-odds of the class that the last coalition predicts, given the
// [rows, coalitions, classes] log-probabilities. With two classes, those of the positive one.
at::Tensor LogOdds(Task task, const at::Tensor& values) {
  if (task == Task::kBinary) return values.select(2, 1).sub(values.select(2, 0));
  const at::Tensor predicted = values.slice(1, -1).argmax(2, true).expand({-1, values.size(1), 1});
  const at::Tensor others = values.scatter(2, predicted, -std::numeric_limits<double>::infinity());
  return values.gather(2, predicted).squeeze(2).sub(others.logsumexp(2));
}

}  // namespace

absl::StatusOr<Effects> Effects::Of(const Part& part, const Value& x,
                                    std::span<const at::Tensor> cuts,
                                    std::span<const Contributions> contributions,
                                    int64_t coalitions) {
  const Top& top = part.top.value();
  Effects effects = {top.members[top.leader].name};
  std::optional<ColumnPlayers> own;
  if (part.bottom) {
    for (const std::string& column : own.emplace(*part.bottom).names())
      effects.players.push_back({effects.leader, column});
  }
  std::vector<PartnerPlayers> partners;
  partners.reserve(cuts.size());
  for (size_t i = 0; i < cuts.size(); ++i) {
    partners.push_back(AddPartner(part, i, Plain(cuts[i]),
                                  contributions.empty() ? Contributions() : contributions[i],
                                  effects.players));
  }

  const bool regression = top.task == Task::kRegression;
  const Game game = [&](int64_t first, int64_t count,
                        const at::Tensor& members) -> absl::StatusOr<at::Tensor> {
    std::vector<at::Tensor> merged;
    merged.reserve(partners.size() + 1);
    for (const PartnerPlayers& partner : partners)
      merged.push_back(partner.Cuts(first, count, members).flatten(0, 1));
    if (own) {
      ABSL_ASSIGN_OR_RETURN(
          const at::Tensor cut,
          own->Cuts(RowsFrom(x, first, count), members.narrow(1, 0, std::ssize(own->names()))));
      merged.insert(merged.begin() + static_cast<ptrdiff_t>(top.leader), cut.flatten(0, 1));
    }
    ABSL_ASSIGN_OR_RETURN(const at::Tensor output, top.Output(std::move(merged)));
    return (regression ? top.Scores(output) : top.LogProbabilities(output))
        .reshape({count, members.size(0), -1});
  };
  const Coalitions list = Coalitions::Of(std::ssize(effects.players), coalitions);
  ABSL_ASSIGN_OR_RETURN(
      const at::Tensor both,
      Play(game, (own ? x.tensor : cuts[0]).size(0), list, [&](const at::Tensor& values) {
        const at::Tensor odds = regression ? values.squeeze(2) : LogOdds(top.task, values);
        return at::cat({odds.narrow(1, 0, 1), odds.mm(list.weights)}, 1);
      }));
  effects.baselines = both.select(1, 0);
  // A player that changes nothing gets 0, and not a rounding error.
  effects.values = both.slice(1, 1).masked_fill(
      both.slice(1, 1).abs().le(both.abs().amax(1, true).mul(1e-12)), 0);
  return effects;
}

v1::Explanation Effects::ExplanationOf(int64_t row, int64_t most) const {
  const auto all = values.accessor<double, 2>();
  const auto own = all[row];
  std::vector<int64_t> order(players.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t player) { return own[player]; });
  order.resize(std::min(most, std::ssize(order)));
  v1::Explanation explanation;
  explanation.set_baseline(baselines.accessor<double, 1>()[row]);
  for (const int64_t player : order) {
    const auto& [party, column] = players[player];
    v1::Reason& reason = *explanation.add_reasons();
    reason.set_name(party == leader ? column
                                    : absl::StrCat(party, column.empty() ? "" : ".", column));
    reason.set_effect(own[player]);
  }
  return explanation;
}

absl::Status CheckExplainable(const Part& part, int64_t reasons) {
  if (reasons < 0 || reasons > kMostReasons) {
    return Invalid("--reasons: expected a number from 0 to ", WithCommas(kMostReasons),
                   ", but found ", reasons, ".");
  }
  const bool has_typical =
      part.bottom ? !part.bottom->typical.empty() : !part.top.value().typical_cuts.empty();
  if (reasons == 0 || has_typical) return absl::OkStatus();
  return Invalid(
      "--reasons: ", part.job_id, " has no typical row to compare with. It is from an earlier ",
      "release, or has over ", WithCommas(kMostPlayers),
      " columns. To copy an earlier model with one, run ",
      "its job with `epochs: 0`, no `compare` or `folds`, and --from ", part.job_id, ".");
}

std::vector<at::Tensor> PartnersCuts(const Top& top, std::vector<at::Tensor> cuts) {
  if (top.members[top.leader].cut_width > 0)
    cuts.erase(cuts.begin() + static_cast<ptrdiff_t>(top.leader));
  return cuts;
}

}  // namespace cleave
