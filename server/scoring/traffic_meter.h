// Counts and times the last hour's requests for live scores, by the alias or job that they name. It
// keeps them only in memory. Safe from any thread.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

#include "cleave/v1/admin.pb.h"

namespace cleave {

class TrafficMeter {
 public:
  // For a request that was answered in `seconds`.
  void Add(const std::string& model, const v1::ScoreResponse& response, double seconds,
           absl::Time now);
  void AddFailure(const std::string& model, absl::Time now);

  // Leaves out the models that have had no request.
  v1::ListTrafficResponse LastHour(absl::Time now) const;

  // How many requests took each length of time. Each bucket is a tenth wider than the one before.
  using Latencies = std::array<int64_t, 160>;

 private:
  struct Minute {
    int64_t requests = 0;
    int64_t failed_requests = 0;
    int64_t rows = 0;
    int64_t unscored_rows = 0;
    Latencies latencies = {};
  };
  struct History {
    // By the minutes since 1970.
    std::map<int64_t, Minute> minutes;
    google::protobuf::RepeatedPtrField<v1::TableVersion> tables;
  };

  // Counts a request, and drops the model's minutes that are over an hour old.
  Minute& CountRequest(const std::string& model, absl::Time now)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  mutable absl::Mutex mutex_;
  std::map<std::string, History> models_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cleave
