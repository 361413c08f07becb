#include "core/views/findings.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include "core/base/text.h"
#include "core/views/model_warnings.h"

namespace cleave {
namespace {

// The mean and the sample standard deviation of each metric that every fold has.
std::pair<MetricList, MetricList> OverFolds(const v1::Findings& findings) {
  std::pair<MetricList, MetricList> found;
  for (const v1::Metric& metric : findings.folds(0).metrics()) {
    std::vector<double> values;
    for (const v1::Fold& fold : findings.folds()) {
      const auto own = std::ranges::find(fold.metrics(), metric.name(), &v1::Metric::name);
      if (own != fold.metrics().end()) values.push_back(own->value());
    }
    const double folds = findings.folds_size();
    if (std::ssize(values) < findings.folds_size()) continue;
    const double mean = std::reduce(values.begin(), values.end()) / folds;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    (*found.first.Add() = metric).set_value(mean);
    (*found.second.Add() = metric).set_value(std::sqrt(squares / (folds - 1)));
  }
  return found;
}

std::string FoldsText(const v1::Findings& findings) {
  const auto [means, deviations] = OverFolds(findings);
  std::vector<std::string> parts(means.size());
  for (int i = 0; i < means.size(); ++i) {
    parts[i] = absl::StrCat(MetricText(means[i]), " (", FigureText(deviations[i].value()), ")");
  }
  return absl::StrCat("Mean (and standard deviation) of ", findings.folds_size(),
                      " folds: ", absl::StrJoin(parts, ", "));
}

Json FoldsJson(const v1::Findings& findings) {
  const auto [means, deviations] = OverFolds(findings);
  Json json = {{"mean", MetricsJson(means)}, {"deviation", MetricsJson(deviations)}};
  for (const v1::Fold& fold : findings.folds()) {
    json["folds"].push_back({{"rows", fold.rows()}, {"metrics", MetricsJson(fold.metrics())}});
  }
  return json;
}

// Of the leader's rows that have an id and a label, the share that every partner holds.
double Coverage(const v1::Rows& rows) {
  return static_cast<double>(rows.matched()) /
         static_cast<double>(rows.matched() + rows.unmatched());
}

bool Helps(const v1::Gain& gain) { return gain.low() > 0; }

std::string ComparisonText(const v1::Job& job) {
  const v1::Comparison& comparison = job.findings().comparison();
  std::vector<std::vector<std::string>> lines = {
      {"", "", comparison.metric(), "gain", "95% interval"},
      {"", "joint", FigureText(comparison.joint())}};
  const auto add = [&](const std::string& name, const v1::Gain& gain) {
    lines.push_back({"", name, FigureText(gain.without()), FigureText(gain.gain()),
                     absl::StrCat(FigureText(gain.low()), " to ", FigureText(gain.high())),
                     Helps(gain) ? "a real gain" : "no gain shown"});
  };
  add(job.leader() + " alone", comparison.overall());
  for (const v1::Gain& gain : comparison.partners()) {
    if (comparison.partners_size() > 1) add("without " + gain.party(), gain);
  }
  if (comparison.has_existing())
    add(Shortened(comparison.existing().column(), 30), comparison.existing().gain());
  return absl::StrFormat(
      "What the partners add, on %s that no model was trained or stopped on:\n%s\n%s"
      "The partners cover %.1f%% of %s's rows.",
      Counted(comparison.rows(), "row"), Aligned(lines),
      absl::StrJoin(
          ComparisonNotes(job), "",
          [](std::string* out, const std::string& note) { absl::StrAppend(out, note, "\n"); }),
      100 * Coverage(job.rows()), job.leader());
}

Json GainJson(const v1::Gain& gain, const char* other_model) {
  return {{other_model, gain.without()},
          {"gain", gain.gain()},
          {"low", gain.low()},
          {"high", gain.high()},
          {"helps", Helps(gain)}};
}

Json ComparisonJson(const v1::Job& job) {
  const v1::Comparison& comparison = job.findings().comparison();
  Json json = {{"metric", comparison.metric()},
               {"rows", comparison.rows()},
               {"coverage", Coverage(job.rows())},
               {"joint", comparison.joint()}};
  json.update(GainJson(comparison.overall(), "alone"));
  for (const v1::Gain& gain : comparison.partners()) {
    json["partners"].emplace_back(Json{{"party", gain.party()}}).update(GainJson(gain, "without"));
  }
  if (!comparison.joint_seeds().empty()) {
    json["seeds"] = {
        {"joint", std::vector(comparison.joint_seeds().begin(), comparison.joint_seeds().end())},
        {"alone", std::vector(comparison.alone_seeds().begin(), comparison.alone_seeds().end())}};
  }
  if (const v1::ExistingScore& existing = comparison.existing(); comparison.has_existing()) {
    json["score"] = {{"column", existing.column()},
                     {"rows", existing.rows()},
                     {"reversed", existing.reversed()},
                     {"joint", existing.joint()}};
    json["score"].update(GainJson(existing.gain(), "existing"));
  }
  return json;
}

}  // namespace

std::string FigureText(double figure) {
  const bool plain = figure == 0 || (std::abs(figure) >= 1e-4 && std::abs(figure) < 1e9);
  return plain ? absl::StrFormat("%.4f", figure) : absl::StrFormat("%.3e", figure);
}

std::string MetricText(const v1::Metric& metric) {
  return absl::StrCat(metric.name(), " ", FigureText(metric.value()));
}

std::string MetricsText(const MetricList& metrics) {
  return absl::StrJoin(metrics, ", ", [](std::string* out, const v1::Metric& metric) {
    *out += MetricText(metric);
  });
}

Json MetricsJson(const MetricList& metrics) {
  Json json = Json::object();
  for (const v1::Metric& metric : metrics) json[metric.name()] = metric.value();
  return json;
}

const v1::Metric* HeadlineMetric(const MetricList& metrics) {
  for (const v1::Metric& metric : metrics) {
    if (metric.name() != "loss") return &metric;
  }
  return nullptr;
}

std::string ConfusionText(const Confusion& confusion, const StringList& classes) {
  if (confusion.empty() || confusion.size() > 20) return "";
  std::vector<std::vector<std::string>> lines = {{"TRUE \\ PREDICTED"}};
  for (int i = 0; i < confusion.size(); ++i) {
    lines[0].push_back(Shortened(classes[i], 20));
    std::vector<std::string> line = {lines[0].back()};
    for (const int64_t count : confusion[i].counts()) line.push_back(WithCommas(count));
    lines.push_back(std::move(line));
  }
  return Aligned(lines);
}

Json ConfusionJson(const Confusion& confusion) {
  Json json = Json::array();
  for (const v1::ConfusionRow& row : confusion) {
    json.push_back(std::vector(row.counts().begin(), row.counts().end()));
  }
  return json;
}

std::vector<std::string> ComparisonNotes(const v1::Job& job) {
  const v1::Comparison& comparison = job.findings().comparison();
  std::vector<std::string> notes;
  if (!comparison.joint_seeds().empty()) {
    notes.push_back(absl::StrCat("The interval covers the choice of rows, ",
                                 Counted(comparison.joint_seeds_size(), "seed"),
                                 " of the joint model, and ", comparison.alone_seeds_size(), " of ",
                                 job.leader(), " alone."));
  }
  const v1::ExistingScore& existing = comparison.existing();
  if (existing.reversed())
    notes.push_back(absl::StrCat("A lower ", Quoted(existing.column()), " is taken to mean ",
                                 job.classes(1), "."));
  if (comparison.has_existing() && existing.rows() < comparison.rows()) {
    notes.push_back(absl::StrCat(
        Quoted(existing.column()), " is compared on the ", Counted(existing.rows(), "row"),
        " with a value in it, where the joint model has ", FigureText(existing.joint()), "."));
  }
  return notes;
}

std::string ResultsText(const v1::Job& job) {
  const v1::Findings& findings = job.findings();
  std::vector<std::string> lines;
  if (!job.validation().empty()) lines.push_back("Validation: " + MetricsText(job.validation()));
  if (findings.calibrated())
    lines.emplace_back("The scores are calibrated on the validation rows.");
  if (findings.best_epoch() > 0) {
    lines.push_back(absl::StrCat("Every party kept epoch ", findings.best_epoch(), ", the best of ",
                                 job.epochs_size(), "."));
  }
  if (!findings.folds().empty()) lines.push_back(FoldsText(findings));
  for (const v1::Absence& absence : findings.absences()) {
    lines.push_back(absl::StrCat("Without ", Listed(Strings(absence.parties())), ": ",
                                 MetricsText(absence.metrics())));
  }
  if (findings.has_comparison()) lines.push_back(ComparisonText(job));
  for (const std::string& warning : ModelWarnings(job)) lines.push_back("Warning: " + warning);
  return absl::StrJoin(lines, "\n");
}

void AddResults(const v1::Job& job, Json& json) {
  const v1::Findings& findings = job.findings();
  json["validation"] = MetricsJson(job.validation());
  if (!findings.confusion().empty()) json["confusion"] = ConfusionJson(findings.confusion());
  if (findings.best_epoch() > 0) json["best_epoch"] = findings.best_epoch();
  if (!findings.folds().empty()) json["cross_validation"] = FoldsJson(findings);
  for (const v1::Absence& absence : findings.absences()) {
    json["partial"].push_back(
        {{"without", Strings(absence.parties())}, {"validation", MetricsJson(absence.metrics())}});
  }
  if (findings.has_comparison()) json["comparison"] = ComparisonJson(job);
  if (findings.calibrated()) json["calibrated"] = true;
}

}  // namespace cleave
