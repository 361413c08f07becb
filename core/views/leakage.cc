#include "core/views/leakage.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/views/findings.h"

namespace cleave {
namespace {

// "almost fully (AUC 0.99, where a guess gets 0.50)".
std::string LabelFigure(const v1::Leakage& leakage, double value) {
  const double share = (value - leakage.chance()) / std::max(1 - leakage.chance(), 1e-9);
  std::string_view extent = "faintly at most";
  for (const auto& [from, words] :
       {std::pair(0.15, "partly"), {0.6, "largely"}, {0.9, "almost fully"}}) {
    if (share >= from) extent = words;
  }
  std::string measure = leakage.measure();
  if (measure != "accuracy") measure = measure == "auc" ? "AUC" : "R²";
  return absl::StrFormat("%s (%s %.2f, where a guess gets %.2f)", extent, measure, value,
                         leakage.chance());
}

std::string LabelSentence(const v1::Leakage& leakage, const v1::LabelLeak& leak) {
  const std::string figure = LabelFigure(leakage, leak.value());
  if (leak.source() == "cuts") {
    return absl::StrCat("Given a few known labels, the activations of ", leak.party(),
                        " reveal the other labels ", figure, ".");
  }
  return absl::StrCat("The gradients sent to ", leak.party(), " reveal the labels ", figure,
                      ", by their ", leak.test(),
                      leak.over() == "step" ? " in one step." : " over all epochs.");
}

// Worst first.
std::map<std::string, std::vector<const v1::ColumnLeak*>> ColumnsByParty(
    const v1::Leakage& leakage) {
  std::map<std::string, std::vector<const v1::ColumnLeak*>> columns;
  for (const v1::ColumnLeak& leak : leakage.columns()) columns[leak.party()].push_back(&leak);
  return columns;
}

std::string RebuiltText(const std::string& party, std::span<const v1::ColumnLeak* const> columns) {
  const auto rebuilt = std::ranges::count_if(columns, [](auto* leak) { return leak->r2() >= 0.5; });
  return absl::StrCat(rebuilt, " of ", party, "'s ", Counted(std::ssize(columns), "column"),
                      " can be mostly rebuilt from its activations");
}

std::string ColumnSentence(const std::string& party,
                           std::span<const v1::ColumnLeak* const> columns) {
  std::vector<std::string> worst;
  for (const v1::ColumnLeak* leak : columns.first(std::min<size_t>(columns.size(), 5))) {
    worst.push_back(absl::StrFormat("%s %.2f", Printable(leak->column()), leak->r2()));
  }
  return absl::StrCat("With a small known sample, ", RebuiltText(party, columns),
                      " (R² of 0.5 or more). The highest: ", absl::StrJoin(worst, ", "), ".");
}

std::string BudgetSentence(const v1::CutBudget& budget) {
  return absl::StrFormat(
      "A row's own activations at %s have ε = %.3g at δ = %g, over %s, and ε = %.3g with its "
      "earlier noisy jobs. That does not cover the row's effect on weights or preprocessing.",
      budget.party(), budget.epsilon(), budget.delta(), Counted(budget.releases(), "release"),
      budget.total_epsilon());
}

Json LeakageJson(const v1::Leakage& leakage) {
  Json json;
  if (!leakage.measure().empty()) {
    const auto figure = [](bool known, double value) { return known ? Json(value) : Json(); };
    json = {
        {"measure", leakage.measure()},
        {"chance", leakage.chance()},
        {"labels_from_errors",
         figure(leakage.has_labels_from_errors(), leakage.labels_from_errors())},
        {"labels_from_cuts", figure(leakage.has_labels_from_cuts(), leakage.labels_from_cuts())},
        {"tests", Json::array()}};
  }
  for (const v1::LabelLeak& leak : leakage.labels()) {
    json["tests"].push_back({{"party", leak.party()},
                             {"source", leak.source()},
                             {"test", leak.test()},
                             {"over", leak.over()},
                             {"value", leak.value()}});
  }
  for (const v1::ColumnLeak& leak : leakage.columns()) {
    json["columns_from_cuts"][leak.party()][leak.column()] = leak.r2();
  }
  json["seconds"] = leakage.seconds();
  return json;
}

}  // namespace

std::string LeakageLine(const v1::Job& job) {
  if (!job.has_leakage()) return "";
  const v1::Leakage& leakage = job.leakage();
  std::vector<std::string> found;
  if (leakage.has_labels_from_errors()) {
    found.push_back("the gradients reveal the labels " +
                    LabelFigure(leakage, leakage.labels_from_errors()));
  }
  for (const auto& [party, columns] : ColumnsByParty(leakage)) {
    found.push_back(RebuiltText(party, columns));
  }
  if (found.empty()) found.emplace_back("the leakage test had too few rows to tell");
  return absl::StrCat("Leaked: ", absl::StrJoin(found, "; "), ".");
}

std::vector<std::string> LeakageSentences(const v1::Job& job) {
  const v1::Leakage& leakage = job.leakage();
  // The worst test of each source and party, with gradients first.
  std::map<std::pair<bool, std::string>, const v1::LabelLeak*> worst;
  for (const v1::LabelLeak& leak : leakage.labels()) {
    const v1::LabelLeak*& own = worst[{leak.source() == "cuts", leak.party()}];
    if (own == nullptr || own->value() < leak.value()) own = &leak;
  }
  std::vector<std::string> sentences;
  sentences.reserve(worst.size());
  for (const auto& [key, leak] : worst) sentences.push_back(LabelSentence(leakage, *leak));
  for (const auto& [party, columns] : ColumnsByParty(leakage)) {
    sentences.push_back(ColumnSentence(party, columns));
  }
  if (job.has_leakage()) {
    sentences.emplace_back(sentences.empty()
                               ? "The leakage test had too few rows to tell."
                               : "A low figure is evidence against these methods, not proof.");
  }
  for (const v1::CutBudget& budget : job.cut_budgets()) sentences.push_back(BudgetSentence(budget));
  return sentences;
}

void AddLeakage(const v1::Job& job, Json& json) {
  if (!job.cautions().empty()) json["cautions"] = Strings(job.cautions());
  if (job.has_leakage()) json["leakage"] = LeakageJson(job.leakage());
  for (const v1::CutBudget& budget : job.cut_budgets()) {
    json["cut_privacy"][budget.party()] = {{"epsilon", budget.epsilon()},
                                           {"delta", budget.delta()},
                                           {"releases", budget.releases()},
                                           {"total_epsilon", budget.total_epsilon()}};
  }
}

void MergeLeakage(const v1::Job& partners, v1::Job& leaders) {
  leaders.mutable_cut_budgets()->MergeFrom(partners.cut_budgets());
  for (const v1::ColumnLeak& leak : partners.leakage().columns()) {
    *leaders.mutable_leakage()->add_columns() = leak;
  }
}

}  // namespace cleave
