#include "server/scoring/traffic_meter.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace cleave {
namespace {

constexpr int kMinutesKept = 60;
constexpr double kLeastLatency = 2e-5;
constexpr double kLatencyGrowth = 1.1;

int64_t MinuteOf(absl::Time time) { return absl::ToUnixSeconds(time) / 60; }

size_t LatencyBucket(double seconds) {
  const double steps = std::log(std::max(seconds / kLeastLatency, 1.0)) / std::log(kLatencyGrowth);
  return std::min(static_cast<size_t>(steps), std::tuple_size_v<TrafficMeter::Latencies> - 1);
}

// The middle of the bucket that holds that quantile. 0 if all are empty.
double LatencyQuantile(const TrafficMeter::Latencies& latencies, double quantile) {
  TrafficMeter::Latencies running;
  std::partial_sum(latencies.begin(), latencies.end(), running.begin());
  if (running.back() == 0) return 0;
  const auto rank = static_cast<int64_t>(std::ceil(quantile * static_cast<double>(running.back())));
  const auto bucket = std::ranges::lower_bound(running, rank) - running.begin();
  return kLeastLatency * std::pow(kLatencyGrowth, static_cast<double>(bucket) + 0.5);
}

}  // namespace

TrafficMeter::Minute& TrafficMeter::CountRequest(const std::string& model, absl::Time now) {
  std::map<int64_t, Minute>& minutes = models_[model].minutes;
  minutes.erase(minutes.begin(), minutes.upper_bound(MinuteOf(now) - kMinutesKept));
  Minute& minute = minutes[MinuteOf(now)];
  ++minute.requests;
  return minute;
}

void TrafficMeter::Add(const std::string& model, const v1::ScoreResponse& response, double seconds,
                       absl::Time now) {
  const int64_t unscored = std::ranges::count(response.rows(), v1::Prediction::PREDICTION_NOT_SET,
                                              &v1::Prediction::prediction_case);
  const absl::MutexLock lock(mutex_);
  Minute& minute = CountRequest(model, now);
  minute.rows += response.rows_size();
  minute.unscored_rows += unscored;
  ++minute.latencies[LatencyBucket(seconds)];
  if (!response.tables().empty()) models_[model].tables = response.tables();
}

void TrafficMeter::AddFailure(const std::string& model, absl::Time now) {
  const absl::MutexLock lock(mutex_);
  ++CountRequest(model, now).failed_requests;
}

v1::ListTrafficResponse TrafficMeter::LastHour(absl::Time now) const {
  const int64_t first = MinuteOf(now) - kMinutesKept + 1;
  v1::ListTrafficResponse response;
  const absl::MutexLock lock(mutex_);
  for (const auto& [model, history] : models_) {
    v1::ModelTraffic traffic;
    traffic.mutable_requests_by_minute()->resize(kMinutesKept, 0);
    Latencies latencies = {};
    for (const auto& [number, minute] : history.minutes) {
      if (number < first || number >= first + kMinutesKept) continue;
      traffic.set_requests_by_minute(static_cast<int>(number - first), minute.requests);
      traffic.set_requests(traffic.requests() + minute.requests);
      traffic.set_failed_requests(traffic.failed_requests() + minute.failed_requests);
      traffic.set_rows(traffic.rows() + minute.rows);
      traffic.set_unscored_rows(traffic.unscored_rows() + minute.unscored_rows);
      std::ranges::transform(latencies, minute.latencies, latencies.begin(), std::plus());
    }
    if (traffic.requests() == 0) continue;
    traffic.set_model(model);
    traffic.set_median_seconds(LatencyQuantile(latencies, 0.5));
    traffic.set_p99_seconds(LatencyQuantile(latencies, 0.99));
    *traffic.mutable_tables() = history.tables;
    *response.add_models() = std::move(traffic);
  }
  return response;
}

}  // namespace cleave
