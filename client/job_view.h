// A job's record, for people and for programs.
#pragma once

#include <string>

#include "cleave/v1/job.pb.h"
#include "core/base/document.h"

namespace cleave {

using MetricList = google::protobuf::RepeatedPtrField<v1::Metric>;

// "training", "done"...
std::string StateName(const v1::Job& job);

// "auc 0.8412", and "auc 0.8412, ks 0.5530".
std::string MetricText(const v1::Metric& metric);
std::string MetricsText(const MetricList& metrics);

// The one metric to show where there is room for one: auc, accuracy or rmse. Null if none.
const v1::Metric* HeadlineMetric(const MetricList& metrics);

// What the job learns from, a line each: this party's features, and the classes.
std::string InputsText(const v1::Job& job);

// The overlap and the split, a line each.
std::string OverlapText(const v1::Job& job);

// What `status` prints.
std::string JobText(const v1::Job& job);

// What `status --json` prints, and metrics.json holds.
Json JobJson(const v1::Job& job);

}  // namespace cleave
