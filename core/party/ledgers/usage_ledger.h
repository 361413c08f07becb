// How many people's activations each peer has had, by dataset, model and day. Safe from any thread.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

#include "core/party/database.h"
#include "core/party/ledgers/people.h"

namespace cleave {

// Beside a grant's uses: lookups whose ids this party does not learn.
inline constexpr std::string_view kUsePrivateLookups = "private";

// "2031-01-31", in UTC.
std::string DayText(absl::Time time);

struct UsageKey {
  std::string day;
  std::string peer;
  std::string dataset;
  std::string job;
  // train, predict, score or private.
  std::string use;
};

struct DailyUsage {
  UsageKey key;
  // In all, and the different people among them.
  int64_t rows = 0;
  int64_t people = 0;
};

class UsageLedger {
 public:
  explicit UsageLedger(Database& database) : database_(database) {}

  absl::Status Add(const UsageKey& key, int64_t rows, const People& people) const;
  // For a job's fit of that number. It counts once, however often it resumes with the same people.
  absl::Status AddFit(const UsageKey& key, int64_t fit, const People& people) const;

  // For the days that start with `prefix`, such as "2031-01", in the order of UsageKey's fields.
  absl::StatusOr<std::vector<DailyUsage>> List(std::string_view prefix) const;

  // The jobs whose people of this dataset are on record, and those that trained on any of `people`.
  absl::StatusOr<std::set<std::string>> JobsOn(std::string_view dataset) const;
  absl::StatusOr<std::set<std::string>> JobsOn(std::string_view dataset,
                                               const People& people) const;

 private:
  Database& database_;
};

}  // namespace cleave
