// The people who have been counted against a grant's `max_people`, as hashes. Call everything that
// writes within a transaction.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/party/ledgers/allowances.h"

namespace cleave {

class CountedPeople {
 public:
  CountedPeople(Database& database, const std::string& peer, const std::string& dataset)
      : database_(database), quota_{std::string(kPeopleQuota), peer, dataset} {}

  const Quota& quota() const { return quota_; }

  absl::StatusOr<int64_t> Total() const;
  // Raises the total by people whose hashes are not known.
  absl::Status AddToTotal(int64_t people) const;

  // Those of `people` who have not been counted, without repeats.
  absl::StatusOr<std::vector<int64_t>> Uncounted(std::span<const int64_t> people) const;
  // Counts people that Uncounted gave.
  absl::Status Add(std::vector<int64_t> people) const;
  // Has the party's other daemons, if it has any, count them too.
  absl::Status Share(std::span<const int64_t> people) const;

 private:
  Database& database_;
  Quota quota_;
};

}  // namespace cleave
