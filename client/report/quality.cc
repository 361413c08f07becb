#include "client/report/quality.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_format.h"

#include "client/report/chart.h"
#include "core/base/text.h"
#include "core/views/findings.h"
#include "core/views/model_warnings.h"

namespace cleave {

std::string MetricTitle(const std::string& name) {
  static const std::map<std::string, std::string> kTitles = {
      {"auc", "AUC"},   {"ks", "KS"},   {"pr_auc", "PR AUC"}, {"f1", "F1"},
      {"rmse", "RMSE"}, {"mae", "MAE"}, {"r2", "R²"}};
  const auto found = kTitles.find(name);
  return found == kTitles.end() ? name : found->second;
}

namespace {

std::string Signed(double figure) { return (figure > 0 ? "+" : "") + FigureText(figure); }

std::string ComparedRows(const v1::Job& job) {
  return Counted(job.findings().comparison().rows(),
                 job.rows().test() > 0 ? "test row" : "validation row");
}

Html Tile(std::string_view figure, std::string_view meaning) {
  return Html::Element(R"(div class="tile")", Html::Element("b", Html::Text(figure)) +
                                                  Html::Element("small", Html::Text(meaning)));
}

Html Charts(std::initializer_list<Chart> charts) {
  Html figures;
  for (const Chart& chart : charts) figures += chart.Figure();
  return Figures(figures);
}

// A row for each metric of the first list, and a column for each list.
Html MetricsTable(const std::vector<std::pair<std::string, const MetricList*>>& columns) {
  Cells rows = {{"Metric"}};
  for (const auto& [title, metrics] : columns) rows[0].push_back(title);
  for (const v1::Metric& first : *columns[0].second) {
    std::vector<std::string>& row = rows.emplace_back(1, MetricTitle(first.name()));
    for (const auto& [title, metrics] : columns) {
      const auto own = std::ranges::find(*metrics, first.name(), &v1::Metric::name);
      row.push_back(own == metrics->end() ? "" : FigureText(own->value()));
    }
  }
  return FigureTable(rows);
}

Chart RocChart(const v1::Findings& findings) {
  Chart chart = {
      "ROC curve",
      "How many positives are caught, for each share of false alarms. The dashed line is chance.",
      "False positive rate", "True positive rate"};
  if (findings.roc().empty()) return chart;
  chart.series = {{}, {"", {{0, 0}, {1, 1}}, Series::Style::kReference}};
  for (const v1::RocPoint& point : findings.roc()) {
    chart.series[0].points.emplace_back(point.false_positive_rate(), point.true_positive_rate());
  }
  return chart;
}

Chart CalibrationChart(const v1::Job& job) {
  const bool values = job.classes().empty();
  Chart chart = {
      "Calibration", "Rows in tenths by score. On the dashed line, outcomes are as predicted.",
      values ? "Mean prediction" : "Mean score", values ? "Mean label" : "Share of positives"};
  if (job.classes_size() > 2) chart.y_name = "Share that are right";
  if (job.findings().deciles().empty()) return chart;
  Series tenths = {.style = Series::Style::kDots};
  for (const v1::Decile& decile : job.findings().deciles()) {
    tenths.points.emplace_back(decile.mean_score(), decile.mean_outcome());
  }
  const double low = values ? tenths.points.back().first : 0;
  const double high = values ? tenths.points.front().first : 1;
  chart.series = {tenths, {"", {{low, low}, {high, high}}, Series::Style::kReference}};
  return chart;
}

Chart ResidualsChart(const v1::ScoreBins& bins) {
  Series bars = {.style = Series::Style::kBars};
  for (int i = 0; i < bins.shares_size(); ++i) {
    bars.points.emplace_back((bins.edges(i) + bins.edges(i + 1)) / 2, 100 * bins.shares(i));
  }
  return {"Residuals",
          "How far the predictions miss, and to which side.",
          "Label less prediction",
          "Percent of rows",
          {bars}};
}

Html ConfusionTable(const v1::Job& job) {
  if (job.findings().confusion().empty()) return {};
  Cells rows = {{"True class"}};
  for (int i = 0; i < job.findings().confusion_size(); ++i) {
    rows[0].push_back(job.classes(i));
    std::vector<std::string>& row = rows.emplace_back(1, job.classes(i));
    for (const int64_t count : job.findings().confusion(i).counts())
      row.push_back(WithCommas(count));
  }
  return Paragraph("Confusion matrix: rows of each true class, by the class that was predicted.") +
         FigureTable(rows);
}

}  // namespace

Html Headlines(const v1::Job& job) {
  Html tiles;
  if (const v1::Metric* metric = HeadlineMetric(job.validation());
      metric && !job.findings().has_comparison()) {
    tiles += Tile(FigureText(metric->value()),
                  absl::StrCat(MetricTitle(metric->name()), " on ",
                               Counted(job.rows().validation(), "validation row")));
  }
  if (job.findings().has_comparison()) {
    const v1::Comparison& comparison = job.findings().comparison();
    tiles += Tile(FigureText(comparison.joint()),
                  absl::StrCat(MetricTitle(comparison.metric()), " on ", ComparedRows(job)));
    tiles += Tile(Signed(comparison.overall().gain()),
                  absl::StrCat("gain in ", MetricTitle(comparison.metric()), " over ", job.leader(),
                               " alone, on the same rows"));
  }
  const v1::Rows& rows = job.rows();
  tiles += Tile(WithCommas(rows.matched()), "rows that every party holds");
  tiles += Tile(absl::StrFormat("%.1f%%", 100 * static_cast<double>(rows.matched()) /
                                              static_cast<double>(rows.own())),
                "of this party's rows");
  Html headlines = Html::Element(R"(div class="tiles")", tiles);
  for (const std::string& warning : ModelWarnings(job)) {
    headlines +=
        Html::Element("p", Html::Element("b", Html::Text("Warning: ")) + Html::Text(warning));
  }
  return headlines;
}

Html GainSection(const v1::Job& job) {
  constexpr std::string_view kTitle = "What the partners add";
  if (job.rows().overlaps().empty()) return {};
  if (!job.findings().has_comparison()) {
    return Section(
        kTitle, Paragraph(absl::StrCat("This was not measured. To train ", job.leader(),
                                       " alone beside the joint model, set train.compare: true.")));
  }
  const v1::Comparison& comparison = job.findings().comparison();
  Cells rows = {{"Model", MetricTitle(comparison.metric()), "Gain", "95% interval"},
                {"Joint", FigureText(comparison.joint()), "", ""}};
  const auto add = [&](const std::string& name, const v1::Gain& gain) {
    rows.push_back({name, FigureText(gain.without()), Signed(gain.gain()),
                    absl::StrCat(FigureText(gain.low()), " to ", FigureText(gain.high()))});
  };
  add(job.leader() + " alone", comparison.overall());
  for (const v1::Gain& gain : comparison.partners()) {
    if (comparison.partners_size() > 1) add("Without " + gain.party(), gain);
  }
  if (comparison.has_existing()) add(comparison.existing().column(), comparison.existing().gain());
  const std::string verdict = comparison.overall().low() > 0
                                  ? "The joint model is better, by more than chance explains."
                                  : "No gain is shown: the interval does not lie above zero.";
  Html body =
      Paragraph(absl::StrCat(verdict, " The models were judged on the same ", ComparedRows(job),
                             ", which none was trained or stopped on.")) +
      FigureTable(rows);
  for (const std::string& note : ComparisonNotes(job)) body += Paragraph(note);
  return Section(kTitle, body);
}

Html QualitySection(const v1::Job& job) {
  constexpr std::string_view kTitle = "How good the model is";
  if (job.validation().empty()) {
    return Section(kTitle, Paragraph("No rows were held out, so its quality is not known."));
  }
  std::string about = absl::StrCat("On ", Counted(job.rows().validation(), "validation row"),
                                   ", which it was not trained on.");
  if (job.rows().test() > 0)
    absl::StrAppend(&about, " They chose its epoch, and are not the test rows above.");
  if (job.findings().calibrated()) absl::StrAppend(&about, " Its scores were calibrated on them.");
  if (job.task() == "binary")
    absl::StrAppend(&about, " The positive class is ", job.classes(1), ".");
  Html metrics;
  for (const v1::Metric& metric : job.validation()) {
    metrics += Html::Element("div", Html::Element("small", Html::Text(MetricTitle(metric.name()))) +
                                        Html::Text(FigureText(metric.value())));
  }
  const v1::Findings& findings = job.findings();
  Html body =
      Paragraph(about) + Html::Element(R"(div class="metrics")", metrics) +
      Charts({RocChart(findings), ResidualsChart(findings.residuals()), CalibrationChart(job)}) +
      ConfusionTable(job);
  std::vector<std::pair<std::string, const MetricList*>> folds;
  for (const v1::Fold& fold : findings.folds())
    folds.emplace_back(absl::StrCat("Fold ", folds.size() + 1), &fold.metrics());
  if (!folds.empty()) body += Paragraph("Cross-validation:") + MetricsTable(folds);
  return Section(kTitle, body);
}

Html LearningSection(const v1::Job& job) {
  Chart loss = {"Loss",
                "A validation loss that rises while the training loss falls is overfitting.",
                "Epoch",
                "Mean loss",
                {{"Training"}, {"Validation"}},
                true};
  Chart quality = {"", "On the validation rows, after each epoch.", "Epoch", "", {{}}, true};
  for (const v1::Epoch& epoch : job.epochs()) {
    loss.series[0].points.emplace_back(epoch.epoch(), epoch.train_loss());
    if (epoch.validation().empty()) continue;
    loss.series[1].points.emplace_back(epoch.epoch(), epoch.validation(0).value());
    const v1::Metric* const metric = HeadlineMetric(epoch.validation());
    if (!metric) continue;
    quality.title = quality.y_name = MetricTitle(metric->name());
    quality.series[0].points.emplace_back(epoch.epoch(), metric->value());
  }
  Html body = Charts({loss, quality});
  if (const int64_t best = job.findings().best_epoch(); best > 0) {
    body += Paragraph(absl::StrCat("Every party kept epoch ", best, ", the best."));
  }
  return Section("How it learnt", body);
}

Html PartialSection(const v1::Job& job) {
  std::vector<std::pair<std::string, const MetricList*>> columns;
  for (const v1::Absence& absence : job.findings().absences()) {
    columns.emplace_back("Without " + Listed(Strings(absence.parties())), &absence.metrics());
  }
  if (columns.empty()) return {};
  columns.emplace_back("With all", &job.validation());
  return Section(
      "When a partner is missing",
      Paragraph(
          "The quality to expect of live scores that are marked partial, from the validation rows. "
          "People whom a partner does not hold may differ from those.") +
          MetricsTable(columns));
}

}  // namespace cleave
