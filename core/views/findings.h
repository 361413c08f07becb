// Formats a model's metrics and other evaluation results as text and JSON.

#pragma once

#include <string>
#include <vector>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

using MetricList = google::protobuf::RepeatedPtrField<v1::Metric>;
using Confusion = google::protobuf::RepeatedPtrField<v1::ConfusionRow>;
using StringList = google::protobuf::RepeatedPtrField<std::string>;

inline std::vector<std::string> Strings(const StringList& list) {
  return {list.begin(), list.end()};
}

// Four decimals, or scientific notation for a very small or very large number.
std::string FigureText(double figure);

// "auc 0.8412", and "auc 0.8412, ks 0.5530".
std::string MetricText(const v1::Metric& metric);
std::string MetricsText(const MetricList& metrics);
Json MetricsJson(const MetricList& metrics);

// The one metric to show where there is room for one: auc, accuracy or rmse. Null if none.
const v1::Metric* HeadlineMetric(const MetricList& metrics);

// The text is empty without a matrix, or with one that is too wide to read.
std::string ConfusionText(const Confusion& confusion, const StringList& classes);
Json ConfusionJson(const Confusion& confusion);

// What a reader of the comparison has to know about its seeds, and about any existing score.
std::vector<std::string> ComparisonNotes(const v1::Job& job);

// A finished job's validation metrics, best epoch, folds, comparison and warnings; empty if it has
// none.
std::string ResultsText(const v1::Job& job);

// Adds the same results, but for the warnings, to the job's `json`.
void AddResults(const v1::Job& job, Json& json);

}  // namespace cleave
