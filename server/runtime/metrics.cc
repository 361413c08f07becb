#include "server/runtime/metrics.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "prometheus/counter.h"
#include "prometheus/exposer.h"
#include "prometheus/gauge.h"
#include "prometheus/histogram.h"
#include "prometheus/registry.h"

#include "core/base/status.h"
#include "core/party/job_records.h"
#include "core/views/scores.h"

namespace cleave {
namespace {

struct MetricFamilies {
  using Counters = prometheus::Family<prometheus::Counter>;

  static MetricFamilies& Get() {
    static MetricFamilies families;
    return families;
  }

  Counters& Count(const char* name, const char* help) const {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry);
  }

  prometheus::Family<prometheus::Gauge>& Gauges(const char* name, const char* help) const {
    return prometheus::BuildGauge().Name(name).Help(help).Register(*registry);
  }

  prometheus::Family<prometheus::Histogram>& Histograms(const char* name, const char* help) const {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry);
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  prometheus::Family<prometheus::Gauge>& running =
      Gauges("cleave_jobs_running", "Jobs that have not ended");
  Counters& jobs = Count("cleave_jobs_total", "Jobs that have ended");
  Counters& steps = Count("cleave_steps_total", "Training steps");
  Counters& scored = Count("cleave_scored_rows_total", "Rows of live scoring, at the leader");
  Counters& answered = Count("cleave_answered_rows_total", "Rows of live scoring, at a partner");
  prometheus::Family<prometheus::Histogram>& latency =
      Histograms("cleave_score_seconds", "Time to answer a request for live scores");
  prometheus::Family<prometheus::Histogram>& scores =
      Histograms("cleave_scores", "Live scores. With several classes, the highest of each row");
  prometheus::Family<prometheus::Gauge>& staleness =
      Gauges("cleave_table_stale_seconds", "Time since a served table changed without being read");
  prometheus::Family<prometheus::Gauge>& synced =
      Gauges("cleave_replica_synced_timestamp_seconds", "When this replica was last up to date");
  Counters& bytes =
      Count("cleave_peer_bytes_total", "Bytes of frames, without TLS and gRPC framing");
  Counters& waits =
      Count("cleave_peer_wait_seconds_total", "Time spent waiting for a peer's frames");
};

// Gauges that last only while their model is loaded.
class DriftGauges {
 public:
  static DriftGauges& Get() {
    static DriftGauges gauges;
    return gauges;
  }

  // `labels` have the model and the dataset.
  void Set(const std::string& name, const char* help, const prometheus::Labels& labels,
           double value) {
    const absl::MutexLock lock(mutex_);
    auto& family = MetricFamilies::Get().Gauges(name.c_str(), help);
    prometheus::Gauge& gauge = family.Add(labels);
    gauge.Set(value);
    shown_[{labels.at("model"), labels.at("dataset")}][&gauge] = &family;
  }

  void Clear(const std::string& job_id, const std::string& dataset) {
    const absl::MutexLock lock(mutex_);
    for (const auto& [gauge, family] : shown_[{job_id, dataset}]) family->Remove(gauge);
    shown_.erase({job_id, dataset});
  }

 private:
  absl::Mutex mutex_;
  std::map<std::pair<std::string, std::string>,
           std::map<prometheus::Gauge*, prometheus::Family<prometheus::Gauge>*>>
      shown_ ABSL_GUARDED_BY(mutex_);
};

prometheus::Labels RoleLabel(const v1::Job& job) {
  return {{"role", job.role() == v1::ROLE_LEADER ? "leader" : "partner"}};
}

class MeteredLink final : public Link {
 public:
  explicit MeteredLink(std::unique_ptr<Link> link)
      : link_(std::move(link)),
        sent_(MetricFamilies::Get().bytes.Add({{"peer", link_->peer()}, {"direction", "sent"}})),
        received_(
            MetricFamilies::Get().bytes.Add({{"peer", link_->peer()}, {"direction", "received"}})),
        waited_(MetricFamilies::Get().waits.Add({{"peer", link_->peer()}})) {}

  absl::Status Send(const Frame& frame) override {
    absl::Status status = link_->Send(frame);
    Count();
    return status;
  }

  absl::StatusOr<Frame> Receive() override {
    absl::StatusOr<Frame> frame = link_->Receive();
    Count();
    return frame;
  }

  bool Close(const v1::Farewell& farewell) override { return link_->Close(farewell); }
  void Cancel() override { link_->Cancel(); }
  const std::string& peer() const override { return link_->peer(); }
  Traffic traffic() const override { return link_->traffic(); }

 private:
  void Count() {
    const Traffic before = std::exchange(counted_, traffic());
    sent_.Increment(static_cast<double>(counted_.sent - before.sent));
    received_.Increment(static_cast<double>(counted_.received - before.received));
    waited_.Increment(counted_.waited - before.waited);
  }

  std::unique_ptr<Link> link_;
  Traffic counted_;
  prometheus::Counter& sent_;
  prometheus::Counter& received_;
  prometheus::Counter& waited_;
};

}  // namespace

void CountJobStarted(const v1::Job& job) {
  MetricFamilies::Get().running.Add(RoleLabel(job)).Increment();
}

void CountJobEnded(const v1::Job& job) {
  prometheus::Labels labels = RoleLabel(job);
  MetricFamilies::Get().running.Add(labels).Decrement();
  labels["state"] = StateName(job.state());
  MetricFamilies::Get().jobs.Add(labels).Increment();
}

void CountScored(const v1::ScoreResponse& response, double seconds) {
  static const prometheus::Histogram::BucketBoundaries kSeconds = {
      0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10};
  static const prometheus::Histogram::BucketBoundaries kScores = {
      0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1};
  const MetricFamilies& families = MetricFamilies::Get();
  const prometheus::Labels model = {{"model", response.job_id()}};
  families.latency.Add(model, kSeconds).Observe(seconds);
  prometheus::Histogram& scores = families.scores.Add(model, kScores);
  std::map<v1::RowStatus, double> counts;
  for (const v1::Prediction& row : response.rows()) {
    ++counts[row.status()];
    if (!row.scores().empty()) scores.Observe(std::ranges::max(row.scores()));
  }
  for (const auto& [status, count] : counts)
    families.scored.Add({{"status", StatusName(status)}}).Increment(count);
}

void CountAnswered(const std::string& peer, const std::string& dataset, int64_t rows) {
  MetricFamilies::Get()
      .answered.Add({{"peer", peer}, {"dataset", dataset}})
      .Increment(static_cast<double>(rows));
}

void ShowStaleness(const std::string& dataset, double seconds) {
  MetricFamilies::Get().staleness.Add({{"dataset", dataset}}).Set(seconds);
}

void ShowReplicaSynced(absl::Time time) {
  MetricFamilies::Get().synced.Add({}).Set(absl::ToDoubleSeconds(time - absl::UnixEpoch()));
}

void CountStep(const v1::Job& job) { MetricFamilies::Get().steps.Add(RoleLabel(job)).Increment(); }

void ShowDrift(const std::string& job_id, const std::string& over, const v1::PartyDrift& drift) {
  if (drift.state() == v1::DRIFT_STATE_NO_PROFILE) return;
  prometheus::Labels labels = {{"model", job_id}, {"dataset", drift.dataset()}, {"over", over}};
  DriftGauges::Get().Set(
      "cleave_drifted_columns", "This party's columns that have drifted since training", labels,
      static_cast<double>(std::ranges::count_if(drift.columns(), &v1::ColumnDrift::drifted)));
  for (const v1::ColumnDrift& column : drift.columns()) {
    labels["column"] = column.column();
    DriftGauges::Get().Set("cleave_column_psi", "A column's population stability index", labels,
                           column.psi());
  }
}

void ShowScoreDrift(const std::string& job_id, const std::string& dataset,
                    const v1::ColumnDrift& scores) {
  const prometheus::Labels labels = {{"model", job_id}, {"dataset", dataset}};
  DriftGauges::Get().Set("cleave_score_psi",
                         "The population stability index of the latest live scores", labels,
                         scores.psi());
  DriftGauges::Get().Set("cleave_scores_drifted", "Whether the latest live scores have drifted",
                         labels, scores.drifted() ? 1 : 0);
}

void ClearDrift(const std::string& job_id, const std::string& dataset) {
  DriftGauges::Get().Clear(job_id, dataset);
}

std::unique_ptr<Link> Metered(std::unique_ptr<Link> link) {
  return std::make_unique<MeteredLink>(std::move(link));
}

absl::StatusOr<std::shared_ptr<void>> ServeMetrics(const std::string& address) {
  for (const char* role : {"leader", "partner"}) {
    MetricFamilies::Get().running.Add({{"role", role}});
    MetricFamilies::Get().steps.Add({{"role", role}});
  }
  absl::StatusOr<std::shared_ptr<void>> served =
      Guard([&]() -> absl::StatusOr<std::shared_ptr<void>> {
        // A connection holds a thread until it has sent its request, so idle ones are dropped
        // quickly.
        auto exposer = std::make_shared<prometheus::Exposer>(std::vector<std::string>{
            "listening_ports", address, "num_threads", "8", "request_timeout_ms", "1000"});
        exposer->RegisterCollectable(MetricFamilies::Get().registry);
        return exposer;
      });
  if (served.ok()) return served;
  return Error(
      absl::StatusCode::kUnavailable, "cannot serve metrics on ", address,
      ". Another program has that port, or the address is not this machine's. Free it, or ",
      "change `metrics` in party.yaml.");
}

}  // namespace cleave
