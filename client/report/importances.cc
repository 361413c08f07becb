#include "client/report/importances.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

#include "client/report/chart.h"
#include "core/base/text.h"
#include "core/views/importances.h"

namespace cleave {
namespace {

constexpr int kMostColumnsDrawn = 20;

Html EffectFigure(const v1::Job& job, const v1::Importance& column) {
  std::string effect = "Effect on the prediction";
  if (job.task() == "binary") effect = "Effect on the log-odds of " + Shortened(job.classes(1), 16);
  if (job.task() == "multiclass") effect = "Effect on the predicted class's log-odds";
  Series numbers = {.style = Series::Style::kDots};
  BarChart categories = {column.column(), effect + ", for the commonest values."};
  for (const v1::EffectPoint& point : column.effects()) {
    if (point.has_number()) {
      numbers.points.emplace_back(point.number(), point.effect());
    } else {
      categories.bars.emplace_back(point.category().empty() ? "(missing)" : point.category(),
                                   point.effect());
    }
  }
  if (numbers.points.empty()) return categories.Figure();
  std::string caption = "The mean effect, for rows grouped by their value.";
  for (const auto& [name, value] : categories.bars)
    absl::StrAppendFormat(&caption, " %s: %+.3g.", name, value);
  const Series zero = {"",
                       {{numbers.points.front().first, 0}, {numbers.points.back().first, 0}},
                       Series::Style::kReference};
  return Chart{column.column(), caption, Shortened(column.column(), 40), effect, {numbers, zero}}
      .Figure();
}

}  // namespace

Html ImportanceSection(const v1::Job& job) {
  if (!job.has_importances()) return {};
  const v1::Importances& importances = job.importances();
  BarChart parties = {"Parties", "All of a party's columns together."};
  for (const v1::Importance& party : importances.parties())
    parties.bars.emplace_back(party.party(), party.importance());
  BarChart columns = {"This party's columns", importances.columns_size() > kMostColumnsDrawn
                                                  ? absl::StrCat("The first ", kMostColumnsDrawn,
                                                                 ". `cleave explain` lists all.")
                                                  : "The most important first."};
  Html effects;
  for (int i = 0; i < std::min(importances.columns_size(), kMostColumnsDrawn); ++i) {
    columns.bars.emplace_back(importances.columns(i).column(), importances.columns(i).importance());
    effects += EffectFigure(job, importances.columns(i));
  }
  return Section("What moves the scores", Paragraph(ImportancesMeaning(job)) +
                                              Figures(columns.Figure() + parties.Figure()) +
                                              Figures(effects));
}

}  // namespace cleave
