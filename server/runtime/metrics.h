// The daemon's Prometheus metrics. There is one set a process. Safe from any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "cleave/v1/admin.pb.h"
#include "core/link/link.h"

namespace cleave {

void CountJobStarted(const v1::Job& job);
void CountJobEnded(const v1::Job& job);
// At the leader, for a request that took `seconds`.
void CountScored(const v1::ScoreResponse& response, double seconds);
// At a partner.
void CountAnswered(const std::string& peer, const std::string& dataset, int64_t rows);
void CountStep(const v1::Job& job);

void ShowStaleness(const std::string& dataset, double seconds);
void ShowReplicaSynced(absl::Time time);

// Sets the gauges of a loaded model's drift. `over` is "table" or "requests".
void ShowDrift(const std::string& job_id, const std::string& over, const v1::PartyDrift& drift);
void ShowScoreDrift(const std::string& job_id, const std::string& dataset,
                    const v1::ColumnDrift& scores);
// Removes them all, for one of this party's datasets.
void ClearDrift(const std::string& job_id, const std::string& dataset);

// `link`, with its bytes and its time spent waiting counted under its peer's name.
std::unique_ptr<Link> Metered(std::unique_ptr<Link> link);

// Serves /metrics over plain HTTP while the result lives. UNAVAILABLE: the address is taken.
absl::StatusOr<std::shared_ptr<void>> ServeMetrics(const std::string& address);

}  // namespace cleave
