// A partner's side of live scoring, under its owner's grant.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "core/base/stopwatch.h"
#include "core/party/party.h"
#include "core/protocol/link.h"

namespace cleave {

// What is left of each grant's rate, over all of its peer's links. Safe from any thread.
class Allowances {
 public:
  // How many of `wanted` ids may be looked up now. A second's worth can be saved up.
  int64_t Take(const Grant& grant, int64_t wanted);

 private:
  struct Bucket {
    double ids;
    Stopwatch filled;
  };

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Bucket> buckets_;
};

// Answers lookups until the leader leaves, or the grant or the part does. `entry` has the job and
// the dataset. It is recorded before any cut leaves, and then once a second while its counts grow.
absl::Status ServeLookups(const Party& party, Allowances& allowances, Link& leader,
                          AuditEntry& entry);

}  // namespace cleave
